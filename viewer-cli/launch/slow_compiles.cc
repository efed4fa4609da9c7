#include "viewer-cli/launch/slow_compiles.h"

#include <poll.h>

#include <set>

#include "viewer-cli/launch/supervisor.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

SlowCompilePrinter::SlowCompilePrinter(const LaunchReportFile& report) {
  sigset_t all;
  sigfillset(&all);
  const BlockedSignals blocked(all);
  thread_ = std::thread([this, &report] {
    try {
      Follow(report);
    } catch (const std::exception&) {
      // The report is read again once the program has ended, and a failure is told then.
    }
  });
}

SlowCompilePrinter::~SlowCompilePrinter() {
  stop_.Ring();
  thread_.join();
}

void SlowCompilePrinter::Follow(const LaunchReportFile& report) const {
  constexpr int kIntervalMilliseconds = 250;
  std::set<std::string> printed;
  pollfd stop{stop_.fd(), POLLIN};
  while (poll(&stop, 1, kIntervalMilliseconds) <= 0) {
    for (const LaunchReport::Entry& entry : report.Read().entries) {
      if (entry.event == LaunchEvent::kSlowCompile && printed.insert(entry.reason).second)
        PrintNotice(entry.reason);
    }
  }
}

}  // namespace shaderlog::cli
