#include "agent/capture/race_rules.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace shaderlog::agent {
namespace {

using Role = SharedAccessEvent::Role;
using SyncBit = SharedAccessEvent::Sync;

// The phases of a workgroup's fences and signals. Barriers pass them on to all its invocations.
struct WorkgroupSyncs {
  void Add(const InvocationHistory& invocation) {
    std::optional<uint32_t> fence;
    for (const auto& [accesses_before, phase, bits] : invocation.syncs) {
      if ((bits & SyncBit::kWorkgroupFence) != 0) fenced_phases.insert(phase);
      if ((bits & SyncBit::kDeviceFence) != 0) {
        fence = phase;
        first_device_fence = std::min(first_device_fence, phase);
      }
      if ((bits & SyncBit::kSignal) != 0) {
        last_signal = std::max(last_signal, phase);
        last_release = std::max(last_release, fence.value_or(0));
      }
      if ((bits & SyncBit::kObserve) != 0) first_acquire = std::min(first_acquire, phase);
    }
  }

  std::set<uint32_t> fenced_phases;  // Those with a fence for workgroup memory.
  uint32_t first_device_fence = RacedAccess::kNever;
  uint32_t first_acquire = RacedAccess::kNever;
  uint32_t last_signal = 0;
  uint32_t last_release = 0;  // Of a device fence that its own thread follows with a signal.
};

void NoteWhatPrecedes(InvocationHistory& invocation, const WorkgroupSyncs& workgroup) {
  std::optional<uint32_t> last_workgroup_fence;
  std::optional<uint32_t> last_buffer_fence;
  std::optional<uint32_t> last_acquire;
  bool has_device_fence = false;
  auto next_fenced = workgroup.fenced_phases.begin();
  uint32_t epoch = 0;
  auto sync = invocation.syncs.begin();
  for (size_t index = 0; index < invocation.accesses.size(); ++index) {
    for (; sync != invocation.syncs.end() && sync->accesses_before <= index; ++sync) {
      if ((sync->bits & SyncBit::kWorkgroupFence) != 0) last_workgroup_fence = sync->phase;
      if ((sync->bits & SyncBit::kBufferFence) != 0) last_buffer_fence = sync->phase;
      has_device_fence |= (sync->bits & SyncBit::kDeviceFence) != 0;
      if ((sync->bits & SyncBit::kObserve) != 0) last_acquire = sync->phase;
    }
    RacedAccess& access = invocation.accesses[index];
    for (; next_fenced != workgroup.fenced_phases.end() && *next_fenced < access.phase; ++next_fenced)
      ++epoch;
    access.epoch = epoch;
    access.last_fence = access.event->IsInBuffer() ? last_buffer_fence : last_workgroup_fence;
    access.last_acquire = last_acquire;
    access.is_subscribed = last_acquire || workgroup.first_acquire < access.phase;
    access.is_release = access.event->kind == SharedAccessEvent::Kind::kAtomicWrite &&
                        access.event->IsInBuffer() &&
                        (has_device_fence || workgroup.first_device_fence < access.phase);
  }
}

void NoteWhatFollows(InvocationHistory& invocation, const WorkgroupSyncs& workgroup) {
  struct NextFence {
    uint32_t bit = 0;
    uint32_t phase = RacedAccess::kNever;
    uint32_t signal = RacedAccess::kNever;
  };
  NextFence of_workgroup{SyncBit::kWorkgroupFence};
  NextFence of_buffers{SyncBit::kBufferFence};
  NextFence of_device{SyncBit::kDeviceFence};
  uint32_t next_signal = RacedAccess::kNever;
  auto sync = invocation.syncs.rbegin();
  for (size_t index = invocation.accesses.size(); index-- > 0;) {
    for (; sync != invocation.syncs.rend() && sync->accesses_before > index; ++sync) {
      if ((sync->bits & SyncBit::kSignal) != 0) next_signal = sync->phase;
      for (NextFence* fence : {&of_workgroup, &of_buffers, &of_device}) {
        if ((sync->bits & fence->bit) != 0) *fence = {fence->bit, sync->phase, next_signal};
      }
    }
    RacedAccess& access = invocation.accesses[index];
    const NextFence& fence = access.event->IsInBuffer() ? of_buffers : of_workgroup;
    access.next_fence = fence.phase;
    access.next_release = fence.signal;
    access.is_published = of_device.signal != RacedAccess::kNever ||
                          of_device.phase < workgroup.last_signal || access.phase < workgroup.last_release;
  }
}

// Relates each access to its own thread's earlier ones at the same place.
void NoteOwnAccesses(InvocationHistory& invocation) {
  using Start = std::tuple<bool, uint64_t, uint64_t>;
  std::map<Start, const RacedAccess*> writes;
  std::set<Start> awaited;
  for (RacedAccess& access : invocation.accesses) {
    const SharedAccessEvent& event = *access.event;
    const Start start{event.IsInBuffer(), access.range.space, access.range.first};
    if (event.role == Role::kStore) access.is_unlock = awaited.contains(start);
    if (event.role == Role::kExchange || event.role == Role::kPoll) awaited.insert(start);
    if (event.IsWrite()) {
      writes[start] = &access;
    } else if (const auto after = writes.upper_bound(start); after != writes.begin()) {
      const RacedAccess& own = *std::prev(after)->second;
      const bool covers = own.event->IsInBuffer() == event.IsInBuffer() &&
                          own.range.space == access.range.space && own.range.end >= access.range.end;
      if (covers && (own.epoch == access.epoch || event.IsInBuffer())) access.store = own.store;
    }
  }
}

// Whether an access is made to meet other threads' atomics.
bool ActsAtomically(const SharedAccessEvent& event) { return event.IsAtomic() || event.role == Role::kGuess; }

// Whether its effect depends on how it is ordered among other atomics. Commuting updates don't.
bool IsOrderSensitive(const RacedAccess& atomic) {
  if (atomic.event->role == Role::kStore) return !atomic.is_unlock;
  return !atomic.event->IsWrite() && atomic.event->role == Role::kOrdinary;
}

// Returns `cause` if the two would race with nothing to order them.
std::optional<RaceCause> Clash(const RacedAccess& a, const RacedAccess& b, RaceCause cause) {
  if (a.thread == b.thread && a.event->is_cooperative == b.event->is_cooperative) return std::nullopt;
  if (a.range.first >= b.range.end || b.range.first >= a.range.end) return std::nullopt;
  const bool are_atomic = ActsAtomically(*a.event) && ActsAtomically(*b.event);
  if (are_atomic && !IsOrderSensitive(a) && !IsOrderSensitive(b)) return std::nullopt;
  if (!a.store || a.store != b.store) return cause;
  // A read of what its own thread has stored adds nothing to the finding about the stores.
  const bool is_news = !are_atomic && a.event->IsWrite() && b.event->IsWrite();
  return is_news ? std::optional(RaceCause::kSameValue) : std::nullopt;
}

// The last thread to count itself in may reset the counter.
bool IsResetAfter(const RacedAccess& count, const RacedAccess& reset) {
  return count.is_release && reset.event->IsWrite() && reset.is_subscribed;
}

bool HandsOverInWorkgroup(const RacedAccess& from, const RacedAccess& to) {
  return IsResetAfter(from, to) || (from.next_release <= to.phase && to.last_acquire >= from.phase);
}

bool HasSubgroupBarrierBetween(const RacedAccess& a, const RacedAccess& b) {
  return a.in_subgroup != b.in_subgroup && a.in_subgroup >> SharedAccessEvent::kSubgroupShift ==
                                               b.in_subgroup >> SharedAccessEvent::kSubgroupShift;
}

}  // namespace

void ResolveOrdering(std::span<InvocationHistory* const> workgroup) {
  WorkgroupSyncs syncs;
  for (const InvocationHistory* invocation : workgroup) syncs.Add(*invocation);
  for (InvocationHistory* invocation : workgroup) {
    NoteWhatPrecedes(*invocation, syncs);
    NoteWhatFollows(*invocation, syncs);
    NoteOwnAccesses(*invocation);
  }
}

bool MayRace(const SharedAccessEvent& a, const SharedAccessEvent& b) {
  if (!a.IsWrite() && !b.IsWrite()) return false;
  if ((a.role == Role::kPoll || b.role == Role::kPoll) && a.is_coherent && b.is_coherent) return false;
  if (!ActsAtomically(a) || !ActsAtomically(b)) return true;
  // Workgroups have only atomics to meet by, so those on buffers are unordered on purpose.
  const auto is_update = [](const SharedAccessEvent& event) {
    return event.IsWrite() && event.role != Role::kStore;
  };
  return !a.IsInBuffer() && !(is_update(a) && is_update(b));
}

std::optional<RaceCause> RaceInWorkgroup(const RacedAccess& earlier, const RacedAccess& later) {
  if (HasSubgroupBarrierBetween(earlier, later) || HandsOverInWorkgroup(earlier, later)) return std::nullopt;
  if (earlier.phase == later.phase)
    return HandsOverInWorkgroup(later, earlier) ? std::nullopt : Clash(earlier, later, RaceCause::kNoBarrier);
  // A read has finished by the barrier, but a write needs a fence for its memory on one side of it.
  const bool is_ordered =
      !earlier.event->IsWrite() || earlier.next_fence < later.phase || later.last_fence > earlier.phase;
  if (is_ordered) return std::nullopt;
  return Clash(earlier, later,
               earlier.event->IsInBuffer() ? RaceCause::kBarrierWithoutBufferFence
                                           : RaceCause::kBarrierWithoutWorkgroupFence);
}

std::optional<RaceCause> RaceAcrossWorkgroups(const RacedAccess& a, const RacedAccess& b) {
  RaceCause cause = RaceCause::kOtherWorkgroup;
  for (const auto& [from, to] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    if (IsResetAfter(*from, *to)) return std::nullopt;
    if (!from->is_published || !to->is_subscribed) continue;
    if (!from->event->IsWrite() || (from->event->is_coherent && to->event->is_coherent)) return std::nullopt;
    cause = RaceCause::kNotCoherent;
  }
  return Clash(a, b, cause);
}

}  // namespace shaderlog::agent
