// Decides whether two accesses race. docs/checks.md gives the rules in the user's terms.
//
// The events don't say which write an atomic read saw, and most workgroups log nothing. So any release that
// follows one access is taken to reach any acquire that precedes the other. That can hide a race, but makes
// none up.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lib/record/definitions.h"
#include "lib/record/shared_access_event.h"

namespace shaderlog::agent {

// One access by one invocation. A phase is the time between two workgroup barriers.
struct RacedAccess {
  static constexpr uint32_t kNever = ~0U;

  // Scalars of a workgroup variable, or bytes of one of the spaces of BufferPlaces.
  struct Range {
    uint64_t space = 0;
    uint64_t first = 0;
    uint64_t end = 0;

    bool operator==(const Range&) const = default;
  };
  struct Store {
    uint64_t first = 0;
    uint64_t end = 0;
    uint32_t value = 0;

    bool operator==(const Store&) const = default;
  };

  const Site* site = nullptr;
  const SharedAccessEvent* event = nullptr;
  uint64_t thread = 0;
  Range range;
  uint64_t origin = 0;  // Where element 0 of the event's array lies.
  uint32_t phase = 0;
  uint32_t in_subgroup = 0;  // The second word of the barrier counts.
  // What it stores. ResolveOrdering gives a read what its own thread has stored there.
  std::optional<Store> store;

  // ResolveOrdering sets the rest. These are phases, for the fences that cover its memory in the workgroup.
  uint32_t next_fence = kNever;
  uint32_t next_release = kNever;  // The first signal after that fence.
  std::optional<uint32_t> last_fence, last_acquire;
  uint32_t epoch = 0;          // How many earlier phases have any thread's fence for workgroup memory.
  bool is_published = false;   // A release to other workgroups follows it.
  bool is_subscribed = false;  // An acquire precedes it, in its own thread or before a barrier.
  bool is_release = false;     // It is an atomic write to a buffer that follows a fence.
  bool is_unlock = false;      // It is an atomic store to what its thread has polled or exchanged.
};

// What one invocation has done, in program order.
struct InvocationHistory {
  struct Sync {
    size_t accesses_before = 0;
    uint32_t phase = 0;
    uint32_t bits = 0;  // Of SharedAccessEvent::Sync. The fences come before the signal.
  };

  std::vector<RacedAccess> accesses;
  std::vector<Sync> syncs;
};

// Takes every invocation of a workgroup, and notes in each access how it is ordered.
void ResolveOrdering(std::span<InvocationHistory* const> workgroup);

enum class RaceCause : uint8_t {
  kSameValue,  // The race is harmless.
  kNoBarrier,
  kBarrierWithoutBufferFence,
  kBarrierWithoutWorkgroupFence,
  kOtherWorkgroup,
  kNotCoherent,
};

// Returns false if no accesses of these two events can race, wherever they are.
bool MayRace(const SharedAccessEvent& a, const SharedAccessEvent& b);
// These return nothing unless the two race. Within a workgroup, `earlier` must not have the later phase.
std::optional<RaceCause> RaceInWorkgroup(const RacedAccess& earlier, const RacedAccess& later);
std::optional<RaceCause> RaceAcrossWorkgroups(const RacedAccess& a, const RacedAccess& b);

}  // namespace shaderlog::agent
