#include "daemon/server/steer.h"

#include <poll.h>

#include <algorithm>
#include <random>

namespace shaderlog::daemon {
namespace {

// An agent answers at once, but behind whatever records it has yet to send.
constexpr std::chrono::seconds kPatience{5};
// How often to look for an agent that is still finding its way back after a restart of the daemon.
constexpr std::chrono::milliseconds kRetryInterval{50};

RunPointer AwaitChange(const Services& services, const Run& run, const FilterChange& change, bool is_posted,
                       Clock::time_point deadline) {
  const auto id = static_cast<uint64_t>(run.id);
  const RunTable::Watch watch(services.store.runs());
  while (true) {
    watch.doorbell().Clear();
    RunPointer now = services.store.runs().Find(run.id);
    if (now && std::ranges::count(now->run.filter_changes, change.request, &FilterChange::request) != 0)
      return now;
    if (!now || !now->running()) Fail("run {} ended before it could change what it captures", id);
    is_posted = is_posted || services.claims.Post(run.identity.uuid, change);
    if (Clock::now() >= deadline) {
      Fail("run {} (pid {}) doesn't answer, and may be stopped; {}", id, run.identity.pid,
           is_posted ? "it will take the change when it goes on" : "nothing has changed");
    }
    pollfd changed{watch.doorbell().fd(), POLLIN};
    poll(&changed, 1, kRetryInterval.count());
  }
}

}  // namespace

std::vector<RunPointer> Steer(const Services& services, std::span<const RunPointer> runs,
                              FilterChange change) {
  CheckCaptureFilter(change.filter);
  std::random_device random;
  change.request = PairKey(random(), random());
  std::vector<bool> is_posted;
  for (const RunPointer& stored : runs)
    is_posted.push_back(services.claims.Post(stored->run.identity.uuid, change));

  const Clock::time_point deadline = Clock::now() + kPatience;
  std::vector<RunPointer> changed;
  changed.reserve(runs.size());
  for (size_t i = 0; i < runs.size(); ++i)
    changed.push_back(AwaitChange(services, runs[i]->run, change, is_posted[i], deadline));
  return changed;
}

}  // namespace shaderlog::daemon
