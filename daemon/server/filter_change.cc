#include "daemon/server/filter_change.h"

#include <poll.h>

#include <algorithm>
#include <optional>
#include <random>

#include "daemon/query/criteria.h"
#include "lib/base/text.h"

namespace shaderlog::daemon {
namespace {

// An agent answers at once, but behind whatever records it has yet to send.
constexpr std::chrono::seconds kFilterChangeTimeout{5};
// How often to look for an agent that has yet to reconnect after a restart of the daemon.
constexpr std::chrono::milliseconds kRetryInterval{50};

// Follows one run from the request for a change until its agent has answered, or the run has ended.
class PendingFilterChange {
 public:
  PendingFilterChange(const Run& run, const FilterChange& change) : run_(run), change_(change) {}

  bool done() const { return changed_ || has_ended_ || why_declined_; }

  // Looks at the run again, and posts the change to its agent if that hasn't been possible yet.
  void Advance(const Store& store, RunClaims& claims) {
    if (done()) return;
    RunPointer now = store.runs().Find(run_.id);
    if (now && std::ranges::count(now->run.filter_changes, change_.request, &FilterChange::request) != 0) {
      changed_ = std::move(now);
    } else if (!now || !now->running()) {
      has_ended_ = true;
    } else if (!is_posted_) {
      is_posted_ = claims.Post(run_.identity.uuid, change_);
    } else {
      why_declined_ = claims.WhyDeclined(run_.identity.uuid, change_.request);
    }
  }

  // The run once it has taken the change, and null until then.
  const RunPointer& changed() const { return changed_; }

  std::string Outcome() const {
    const auto id = static_cast<uint64_t>(run_.id);
    if (changed_) return fmt::format("run {} has taken the change", id);
    if (why_declined_) return fmt::format("run {} declines the change: {}", id, *why_declined_);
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
  std::optional<std::string> why_declined_;
};

std::vector<RunPointer> RunsToChange(const Store& store, std::span<const FilterTerm> which) {
  const Scope scope(store, which, DefaultRuns::kAll);
  if (!scope.criteria.takes_whole_runs()) Fail<UsageError>("only --run can say which runs to change");
  const bool names_runs = scope.criteria.filter().NamesRuns();
  std::vector<RunPointer> runs = scope.runs;
  if (names_runs && runs.size() == 1 && !runs[0]->running())
    Fail("run {} has ended", static_cast<uint64_t>(runs[0]->run.id));
  std::erase_if(runs, [](const RunPointer& stored) { return !stored->running(); });
  if (runs.empty()) Fail("no run is running{}", names_runs ? " among those" : "");
  if (!names_runs) runs = {runs.back()};
  for (const RunPointer& stored : runs) {
    if (!stored->relayed) continue;
    Fail("run {} is relayed from {}; only 'shaderlog set' on that machine can change it",
         static_cast<uint64_t>(stored->run.id), stored->run.identity.host);
  }
  return runs;
}

// Returns once every change is done, or the time is up.
void AwaitAll(const Store& store, RunClaims& claims, std::span<PendingFilterChange> changes) {
  const Clock::time_point deadline = Clock::now() + kFilterChangeTimeout;
  const RunTable::Subscription subscription(store.runs());
  while (true) {
    subscription.doorbell().Clear();
    for (PendingFilterChange& change : changes) change.Advance(store, claims);
    if (std::ranges::all_of(changes, &PendingFilterChange::done) || Clock::now() >= deadline) return;
    pollfd changed{subscription.doorbell().fd(), POLLIN};
    poll(&changed, 1, kRetryInterval.count());
  }
}

}  // namespace

std::vector<RunPointer> ChangeCaptureFilter(const Store& store, RunClaims& claims,
                                            std::span<const FilterTerm> which, FilterChange change) {
  const std::vector<RunPointer> runs = RunsToChange(store, which);
  CheckCaptureFilter(WithNextFrame(change.filter, 0));
  std::random_device random;
  change.request = PairKey(random(), random());
  std::vector<PendingFilterChange> pending;
  for (const RunPointer& stored : runs) pending.emplace_back(stored->run, change);
  AwaitAll(store, claims, pending);

  std::vector<RunPointer> changed;
  std::vector<std::string> outcomes;
  for (const PendingFilterChange& one : pending) {
    if (one.changed()) changed.push_back(one.changed());
    outcomes.push_back(one.Outcome());
  }
  if (changed.size() != runs.size()) Fail("{}", Join(outcomes, "; "));
  return changed;
}

}  // namespace shaderlog::daemon
