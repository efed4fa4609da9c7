#include "viewer-cli/commands/signal_watch.h"

#include "viewer-cli/common/connect.h"

namespace shaderlog::cli {
namespace {

// No signal ever comes for a crash of the launched program's child.
constexpr auto kMaxWaitForSignal = std::chrono::seconds(3);
constexpr auto kSignalPollInterval = std::chrono::milliseconds(200);

}  // namespace

bool SignalWatch::Hold(const Run& run) {
  if (run.state != RunState::kCrashed || run.signal != 0 || run.identity.launch.empty()) return false;
  held_.try_emplace(run.id, Held{run, Clock::now() + kMaxWaitForSignal});
  return true;
}

std::vector<Run> SignalWatch::Release() {
  std::vector<Run> released;
  if (held_.empty() || Clock::now() < next_look_) return released;
  Look();
  const Clock::time_point now = Clock::now();
  next_look_ = now + kSignalPollInterval;
  std::erase_if(held_, [&](const auto& entry) {
    const auto& [run, deadline] = entry.second;
    if (run.signal == 0 && now < deadline) return false;
    released.push_back(run);
    return true;
  });
  return released;
}

void SignalWatch::Look() {
  try {
    std::optional<Client> client = Connect(endpoint_);
    if (!client) return;
    for (auto& [id, held] : held_) {
      const FilterTerm term{"run", std::to_string(static_cast<uint64_t>(id))};
      for (const Run& run : client->Ask<Run>(ListRequest{ListRequest::kRuns, {term}})) {
        if (run.identity.uuid == held.run.identity.uuid) held.run.signal = run.signal;
      }
    }
  } catch (const Error&) {
    // The daemon or the run is gone, so what is known of its end has to do.
  }
}

}  // namespace shaderlog::cli
