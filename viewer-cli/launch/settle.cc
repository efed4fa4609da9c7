#include "viewer-cli/launch/settle.h"

#include <algorithm>
#include <csignal>
#include <thread>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog::cli {
namespace {

// Reached only if a process is stuck in the kernel, or if its id is from another PID namespace.
constexpr std::chrono::seconds kMaxWaitForDeath{10};
constexpr std::chrono::milliseconds kDeathPollInterval{10};

// Whether a process is gone, or is sure to be soon. A killed one keeps its socket open until the kernel has
// stopped all its threads and freed its memory, and its parent may not wait for that.
bool IsDeadOrDying(uint32_t pid) try {
  // See proc(5). The fields are counted from the state, which follows the program's name.
  constexpr size_t kFlagsField = 6, kPendingSignalsField = 28;
  constexpr uint64_t kExiting = 0x4, kSignaled = 0x400;  // The kernel's PF_EXITING and PF_SIGNALED.
  const std::string status = ReadFile(fmt::format("/proc/{}/stat", pid), 4 * kKiB);
  const std::vector<std::string_view> fields =
      Split(Trim(std::string_view(status).substr(status.rfind(')') + 1)), ' ');
  if (fields.size() <= kPendingSignalsField) return true;
  // The kernel turns any fatal signal into a SIGKILL for each thread.
  const bool is_killed = (ParseNumber(fields[kPendingSignalsField]) & (1U << (SIGKILL - 1))) != 0;
  return is_killed || (ParseNumber(fields[kFlagsField]) & (kExiting | kSignaled)) != 0;
} catch (const Error&) {
  return true;
}

bool IsAboutToEnd(const Run& run) {
  return run.state == RunState::kRunning && IsDeadOrDying(run.identity.pid);
}

}  // namespace

std::vector<Run> SettleRuns(client::Client& client, const std::string& launch) {
  const Clock::time_point deadline = Clock::now() + kMaxWaitForDeath;
  while (true) {
    std::vector<Run> runs = client.Ask<Run>(SettleRequest{launch});
    if (std::ranges::none_of(runs, IsAboutToEnd) || Clock::now() >= deadline) return runs;
    std::this_thread::sleep_for(kDeathPollInterval);
  }
}

}  // namespace shaderlog::cli
