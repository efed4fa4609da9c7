#include "daemon/server/steer.h"

#include <poll.h>

#include <algorithm>
#include <random>

#include "lib/base/text.h"

namespace shaderlog::daemon {
namespace {

// An agent answers at once, but behind whatever records it has yet to send.
constexpr std::chrono::seconds kTimeout{5};
// How often to look for an agent that is still finding its way back after a restart of the daemon.
constexpr std::chrono::milliseconds kRetryInterval{50};

// One run's way to a change.
class PendingFilterChange {
 public:
  PendingFilterChange(const Run& run, const FilterChange& change) : run_(run), change_(change) {}

  // Returns whether there is no more to wait for.
  bool Advance(const Services& services) {
    if (changed_ || has_ended_) return true;
    RunPointer now = services.store.runs().Find(run_.id);
    if (now && std::ranges::count(now->run.filter_changes, change_.request, &FilterChange::request) != 0) {
      changed_ = std::move(now);
      return true;
    }
    has_ended_ = !now || !now->running();
    if (!has_ended_ && !is_posted_) is_posted_ = services.claims.Post(run_.identity.uuid, change_);
    return has_ended_;
  }

  // Null until it has taken the change.
  const RunPointer& changed() const { return changed_; }

  std::string Outcome() const {
    const auto id = static_cast<uint64_t>(run_.id);
    if (changed_) return fmt::format("run {} has taken the change", id);
    if (has_ended_) return fmt::format("run {} ended before it could change what it captures", id);
    return fmt::format("run {} (pid {}) doesn't answer, and may be stopped: {}", id, run_.identity.pid,
                       is_posted_ ? "it will take the change when it goes on" : "it is unchanged");
  }

 private:
  const Run& run_;
  const FilterChange& change_;
  RunPointer changed_;
  bool is_posted_ = false;
  bool has_ended_ = false;
};

void AwaitAll(const Services& services, std::span<PendingFilterChange> errands) {
  const Clock::time_point deadline = Clock::now() + kTimeout;
  const RunTable::Watch watch(services.store.runs());
  while (true) {
    watch.doorbell().Clear();
    bool all_done = true;
    for (PendingFilterChange& errand : errands) all_done &= errand.Advance(services);
    if (all_done || Clock::now() >= deadline) return;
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
  std::vector<PendingFilterChange> errands;
  for (const RunPointer& stored : runs) errands.emplace_back(stored->run, change);
  AwaitAll(services, errands);

  std::vector<RunPointer> changed;
  std::vector<std::string> outcomes;
  for (const PendingFilterChange& errand : errands) {
    if (errand.changed()) changed.push_back(errand.changed());
    outcomes.push_back(errand.Outcome());
  }
  if (changed.size() != runs.size()) Fail("{}", Join(outcomes, "; "));
  return changed;
}

}  // namespace shaderlog::daemon
