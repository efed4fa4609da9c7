#include "agent/layer/hazards/access_tracker.h"

#include <algorithm>

namespace shaderlog::agent {
namespace {

// Stands among the stages for a queue's later signals. Whatever their masks, they follow its earlier signals
// and waits.
constexpr StageMask kLaterSignals = StageMask{1} << 63;

bool Meet(uint64_t one, uint64_t other) { return (one & other) != 0; }
bool Meet(Scope one, Scope other) {
  return Meet(one.stages, other.stages) && Meet(one.accesses, other.accesses);
}

bool IsPlain(BufferUse use) { return use == BufferUse::kRead || use == BufferUse::kWrite; }

bool Conflict(const Access& one, const Access& other) {
  return one.range.Overlaps(other.range) && (IsWrite(one.use) || IsWrite(other.use)) &&
         (IsPlain(one.use) || IsPlain(other.use)) && !(one.is_draw && other.is_draw);
}

}  // namespace

// A dependency, with its masks worked out.
struct AccessTracker::Step {
  StageMask waits_for;
  StageMask holds_back;
  Scope flushes;
  Scope shows;
  std::optional<MemoryRange> range;
};

AccessTracker::Reach& AccessTracker::Entry::On(QueueIndex index) {
  if (reach.size() <= index) reach.resize(index + 1);
  return reach[index];
}

std::optional<Hazard::Lack> AccessTracker::Entry::LackBefore(const Access& later, QueueIndex later_queue) {
  const Reach& known = On(later_queue);
  if (!Meet(known.after, later.scope.stages)) return Hazard::Lack::kOrder;
  // A transition makes its own write available. Whether a read sees it is left to the write before it.
  if (!IsWrite(access.use) || access.is_transition()) return std::nullopt;
  if (!Meet(known.flushed, later.scope.stages)) return Hazard::Lack::kAvailability;
  // By the memory model, a write needn't see the one that it replaces.
  if (later.use == BufferUse::kWrite || later.use == BufferUse::kAppend) return std::nullopt;
  for (size_t i = 0; i < kReaders.size(); ++i) {
    if (Meet({visible[i], kReaders[i]}, later.scope)) return std::nullopt;
  }
  return Hazard::Lack::kVisibility;
}

// Whatever is safe after the later access is then safe after this one, or else the two have been reported.
bool AccessTracker::Entry::IsReplacedBy(const Access& later, QueueIndex later_queue) {
  if (!later.range.Covers(access.range)) return false;
  if (later.use == BufferUse::kWrite && !later.is_transition() && Conflict(access, later)) return true;
  return later.use == access.use && later.scope == access.scope && On(later_queue).own != 0;
}

std::vector<Hazard> AccessTracker::Run(QueueIndex queue, std::span<const Access> accesses) {
  std::vector<Hazard> hazards;
  for (const Access& access : accesses) {
    const auto unsafe = std::find_if(entries_.rbegin(), entries_.rend(), [&](Entry& entry) {
      return Conflict(entry.access, access) && entry.LackBefore(access, queue);
    });
    if (unsafe != entries_.rend())
      hazards.push_back({unsafe->access, access, *unsafe->LackBefore(access, queue)});
  }
  std::erase_if(entries_, [&](Entry& entry) {
    return std::ranges::any_of(accesses,
                               [&](const Access& access) { return entry.IsReplacedBy(access, queue); });
  });
  for (const Access& access : accesses)
    entries_.emplace_back(Entry{++last_id_, access}).On(queue).own = access.scope.stages;
  if (entries_.size() > kMaxAccesses) {
    entries_.erase(entries_.begin(), entries_.end() - kMaxAccesses / 2);
    has_dropped_any_ = true;
  }
  return hazards;
}

std::vector<AccessTracker::Step> AccessTracker::StepsOf(std::span<const Dependency> dependencies) {
  // A queue runs its transitions in order, so they chain as a stage does.
  const auto has_transition = [](const Dependency& dependency) { return dependency.transition.has_value(); };
  const StageMask transitions = std::ranges::any_of(dependencies, has_transition) ? kTransitionStage : 0;
  std::vector<Step> steps;
  for (const Dependency& dependency : dependencies) {
    steps.push_back({StagesUpTo(dependency.source.stages) | transitions,
                     StagesFrom(dependency.target.stages) | transitions, AccessScope(dependency.source),
                     AccessScope(dependency.target), dependency.range});
  }
  return steps;
}

void AccessTracker::Depend(Entry& entry, QueueIndex queue, Reach before, std::span<const Step> steps) {
  Reach& reach = entry.On(queue);
  for (const Step& step : steps) {
    if (!Meet(before.own | before.after, step.waits_for)) continue;
    reach.after |= step.holds_back;
    const bool is_in_range = !step.range || step.range->Overlaps(entry.access.range);
    const bool flushes = is_in_range && Meet({before.own, entry.access.scope.accesses}, step.flushes);
    if (!flushes && !Meet(before.flushed, step.waits_for)) continue;
    reach.flushed |= step.holds_back;
    for (size_t i = 0; is_in_range && i < kReaders.size(); ++i) {
      if (Meet(kReaders[i], step.shows.accesses)) entry.visible[i] |= step.shows.stages;
    }
  }
}

// The steps must have been applied to the earlier accesses.
std::vector<Hazard> AccessTracker::RunTransitions(QueueIndex queue, std::span<const Dependency> dependencies,
                                                  std::span<const Step> steps) {
  std::vector<Access> transitions;
  for (const auto& [source, target, range, transition] : dependencies) {
    if (range && transition)
      transitions.push_back({*range, {kTransitionStage}, BufferUse::kWrite, false, *transition});
  }
  if (transitions.empty()) return {};
  const uint64_t last_before = last_id_;
  std::vector<Hazard> hazards = Run(queue, transitions);
  for (auto entry = entries_.rbegin(); entry != entries_.rend() && entry->id > last_before; ++entry)
    Depend(*entry, queue, entry->On(queue), steps);
  return hazards;
}

std::vector<Hazard> AccessTracker::Barrier(QueueIndex queue, std::span<const Dependency> dependencies) {
  const std::vector<Step> steps = StepsOf(dependencies);
  for (Entry& entry : entries_) Depend(entry, queue, entry.On(queue), steps);
  return RunTransitions(queue, dependencies, steps);
}

template <typename Visit>
void AccessTracker::ForEachIn(const Mark& mark, Visit visit) {
  auto entry = entries_.begin();
  for (const auto& [id, reach] : mark) {
    while (entry != entries_.end() && entry->id < id) ++entry;
    if (entry != entries_.end() && entry->id == id) visit(*entry, reach);
  }
}

AccessTracker::Mark AccessTracker::SetEvent(QueueIndex queue, StageMask stages) {
  const StageMask waits_for = StagesUpTo(stages);
  Mark mark;
  for (Entry& entry : entries_) {
    const auto [own, after, flushed] = entry.On(queue);
    if (Meet(own | after, waits_for))
      mark.emplace_back(entry.id, Reach{own & waits_for, after & waits_for, flushed & waits_for});
  }
  return mark;
}

std::vector<Hazard> AccessTracker::WaitForEvent(QueueIndex queue, const Mark& event,
                                                std::span<const Dependency> dependencies) {
  const std::vector<Step> steps = StepsOf(dependencies);
  ForEachIn(event, [&](Entry& entry, Reach when_set) { Depend(entry, queue, when_set, steps); });
  return RunTransitions(queue, dependencies, steps);
}

AccessTracker::Mark AccessTracker::Signal(QueueIndex queue, StageMask stages) {
  const StageMask waits_for = StagesUpTo(stages) | kLaterSignals;
  Mark mark;
  for (Entry& entry : entries_) {
    Reach& reach = entry.On(queue);
    if (!Meet(reach.own | reach.after, waits_for)) continue;
    reach.after |= kLaterSignals;
    mark.emplace_back(entry.id, reach);
  }
  return mark;
}

// A signal makes every write available, and a wait makes it visible to everything.
void AccessTracker::WaitForSemaphore(QueueIndex queue, const Mark& signal, StageMask stages) {
  const StageMask holds_back = StagesFrom(stages) | kLaterSignals;
  ForEachIn(signal, [&](Entry& entry, Reach) {
    entry.On(queue).after |= holds_back;
    entry.On(queue).flushed |= holds_back;
    entry.visible.fill(kEveryStage);
  });
}

AccessTracker::Mark AccessTracker::Everything() const {
  Mark mark;
  for (const Entry& entry : entries_) mark.emplace_back(entry.id, Reach());
  return mark;
}

void AccessTracker::Retire(const Mark& mark) {
  std::erase_if(entries_, [&](const Entry& entry) {
    return std::ranges::binary_search(mark, entry.id, {}, &Mark::value_type::first);
  });
}

void AccessTracker::RetireIf(const std::function<bool(const Access&)>& has_finished) {
  std::erase_if(entries_, [&](const Entry& entry) { return has_finished(entry.access); });
}

}  // namespace shaderlog::agent
