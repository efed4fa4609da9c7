#include "viewer-cli/launch/settle.h"

#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "lib/base/process.h"

namespace shaderlog::cli {
namespace {

// Reached only if a process is stuck in the kernel, or if its id is from another PID namespace.
constexpr std::chrono::seconds kMaxWaitForDeath{10};
constexpr std::chrono::milliseconds kDeathPollInterval{10};

// A killed process keeps its socket open until the kernel has stopped all its threads and freed its memory,
// and its parent may not wait for that.
bool IsAboutToEnd(const Run& run) {
  return run.state == RunState::kRunning && IsDeadOrDying(static_cast<pid_t>(run.identity.pid));
}

}  // namespace

std::vector<Run> SettleRuns(client::Client& client, const std::string& launch, const ProgramEnd& program) {
  const int signal = WIFSIGNALED(program.wait_status) ? WTERMSIG(program.wait_status) : 0;
  const LaunchEnd end{static_cast<uint32_t>(program.pid), static_cast<uint32_t>(signal), program.interrupted};
  const Clock::time_point deadline = Clock::now() + kMaxWaitForDeath;
  while (true) {
    std::vector<Run> runs = client.Ask<Run>(SettleRequest{launch, end});
    if (std::ranges::none_of(runs, IsAboutToEnd) || Clock::now() >= deadline) return runs;
    std::this_thread::sleep_for(kDeathPollInterval);
  }
}

}  // namespace shaderlog::cli
