#include "viewer-cli/render/run_state.h"

#include <csignal>

#include "lib/base/process.h"

namespace shaderlog::cli {

std::string DescribeState(const Run& run) {
  const int signal = static_cast<int>(run.signal);
  switch (signal) {
    case 0:
      return std::string(kRunStateNames[run.state]);
    case SIGINT:
      return "interrupted";
    case SIGABRT:
    case SIGBUS:
    case SIGFPE:
    case SIGILL:
    case SIGSEGV:
    case SIGSYS:
    case SIGTRAP:
      return fmt::format("crashed ({})", SignalName(signal));
    default:
      return fmt::format("killed ({})", SignalName(signal));
  }
}

}  // namespace shaderlog::cli
