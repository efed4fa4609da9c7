#include "daemon/server/filter_change.h"

#include <poll.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <random>

#include "daemon/query/criteria.h"
#include "lib/base/text.h"

namespace shaderlog::daemon {
namespace {

// An agent answers at once, or says that it is still compiling, but behind whatever records it has yet to
// send.
constexpr std::chrono::seconds kFilterChangeTimeout{5};
// How often to look for an agent that has yet to reconnect after a restart of the daemon.
constexpr std::chrono::milliseconds kRetryInterval{50};

// Follows one run from the request for a change until its agent has answered, or the run has ended.
class PendingFilterChange {
 public:
  PendingFilterChange(RunClaims& claims, const Run& run, const FilterChange& change)
      : claims_(claims), run_(run), change_(change) {}
  PendingFilterChange(const PendingFilterChange&) = delete;
  PendingFilterChange& operator=(const PendingFilterChange&) = delete;
  ~PendingFilterChange() { claims_.Forget(run_.identity.uuid, change_.request); }

  bool done() const { return changed_ || has_ended_ || why_declined_; }
  bool has_timed_out() const { return Clock::now() >= last_heard_ + kFilterChangeTimeout; }

  // Looks at the run again, and sees that its agent has the change.
  void Advance(const Store& store) {
    if (done()) return;
    RunPointer now = store.runs().Find(run_.id);
    if (now && std::ranges::count(now->run.filter_changes, change_.request, &FilterChange::request) != 0) {
      changed_ = std::move(now);
    } else if (!now || !now->running()) {
      has_ended_ = true;
    } else {
      const std::optional<RunClaims::ChangeStatus> status = claims_.Post(run_.identity.uuid, change_);
      is_posted_ = status.has_value();
      if (!status) return;
      was_posted_ = true;
      why_declined_ = status->why_declined;
      last_heard_ = std::max(last_heard_, status->last_heard);
    }
  }

  // The run once it has taken the change, and null until then.
  const RunPointer& changed() const { return changed_; }

  std::string Outcome() const {
    const auto id = static_cast<uint64_t>(run_.id);
    if (changed_) return fmt::format("run {} has taken the change", id);
    if (why_declined_) return fmt::format("run {} declines the change: {}", id, *why_declined_);
    if (has_ended_) return fmt::format("run {} ended before it could change what it captures", id);
    if (was_posted_ && !is_posted_) {
      return fmt::format(
          "run {} (pid {}) lost its connection before it answered, and may be unchanged; try again", id,
          run_.identity.pid);
    }
    return fmt::format("run {} (pid {}) doesn't answer, and may be stopped: {}", id, run_.identity.pid,
                       is_posted_ ? "it will take the change when it goes on" : "it is unchanged");
  }

 private:
  RunClaims& claims_;
  const Run& run_;
  const FilterChange& change_;
  RunPointer changed_;
  Clock::time_point last_heard_ = Clock::now();
  bool is_posted_ = false;  // On the connection that the agent has now.
  bool was_posted_ = false;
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

// Returns the run without the changes that came after that request's.
Run AsOf(Run run, uint64_t request) {
  while (run.filter_changes.back().request != request) run.filter_changes.pop_back();
  return run;
}

// Returns once every change is done, or its time is up.
void AwaitAll(const QueryContext& context, std::deque<PendingFilterChange>& changes) {
  const Store& store = context.store();
  const auto is_over = [](const PendingFilterChange& change) {
    return change.done() || change.has_timed_out();
  };
  const RunTable::Subscription subscription(store.runs());
  while (true) {
    subscription.doorbell().Clear();
    for (PendingFilterChange& change : changes) change.Advance(store);
    if (std::ranges::all_of(changes, is_over)) return;
    context.CheckCancelled();
    pollfd changed{subscription.doorbell().fd(), POLLIN};
    poll(&changed, 1, kRetryInterval.count());
  }
}

}  // namespace

std::vector<Run> ChangeCaptureFilter(const QueryContext& context, RunClaims& claims,
                                     std::span<const FilterTerm> which, FilterChange change) {
  const std::vector<RunPointer> runs = RunsToChange(context.store(), which);
  CheckCaptureFilter(WithNextFrame(change.filter, 0));
  std::random_device random;
  change.request = PairKey(random(), random());
  std::deque<PendingFilterChange> pending;
  for (const RunPointer& stored : runs) pending.emplace_back(claims, stored->run, change);
  AwaitAll(context, pending);

  std::vector<Run> changed;
  std::vector<std::string> outcomes;
  for (const PendingFilterChange& one : pending) {
    if (one.changed()) changed.push_back(AsOf(one.changed()->run, change.request));
    outcomes.push_back(one.Outcome());
  }
  if (changed.size() != runs.size()) Fail("{}", Join(outcomes, "; "));
  return changed;
}

}  // namespace shaderlog::daemon
