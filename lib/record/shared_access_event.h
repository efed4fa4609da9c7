#pragma once

#include <cstdint>
#include <string>

#include "lib/base/enum_names.h"

namespace shaderlog {

// Races are looked for in this many workgroups at each end of a command, unless the capture filter names
// workgroups.
constexpr uint32_t kRacedWorkgroups = 4;

// Describes an access to memory that invocations share, or a barrier. The agent finds races from the records
// of these events, and then drops the records.
struct SharedAccessEvent {
  // The numbers are stored.
  enum class Kind : uint8_t {
    // This event comes first in each packet, and has two arguments:
    // - The Sync bits since the last event that was logged << 26 | how many workgroup barriers the invocation
    //   has passed.
    // - Its subgroup << 24 | how many subgroup barriers it has passed.
    kBarrierCounts,
    // The arguments of these are, in order:
    // - The first scalar that they touch within a variable, or the first byte within a buffer, or kNowhere.
    // - With `has_high_word`, the element of an array of descriptors, or the upper half of an address.
    // - With `has_index`, the index to report.
    // - If `scalars` is 0, how many runs they touch, each run's length, and the stride between runs.
    // - With `has_value`, a hash of what they store.
    kRead,
    kWrite,
    kAtomicRead,
    kAtomicWrite,
    kBarrier,  // It is about to wait at a workgroup barrier.
    kEnd,      // Its site is the place where the invocation turned away from its last barrier, if any.
  };
  static constexpr EnumNames<Kind, 7> kKindNames{
      {"moment", "reads", "writes", "atomically reads", "atomically writes", "barrier", "end"}};
  // The protocol sends an invocation header's site as an event with this in place of a Kind.
  static constexpr uint32_t kInvocationHeaderNumber = 7;
  static constexpr uint32_t kNowhere = ~0U;
  static constexpr uint32_t kSyncShift = 26;
  static constexpr uint32_t kSubgroupShift = 24;

  enum class Memory : uint8_t { kWorkgroup, kDescriptor, kAddress };

  // What an access is for, where that decides what it races with.
  enum class Role : uint8_t {
    kOrdinary,
    kStore,     // An atomic write that ignores the old value.
    kExchange,  // An atomic exchange whose result is used, as to take a lock.
    kPoll,      // A read that waits for another invocation's write.
    kGuess,     // A read whose value only prepares an atomic update of the same place.
  };

  // The bits that stand for what an invocation has done to order its accesses.
  struct Sync {
    static constexpr uint32_t kWorkgroupFence = 1;  // A release of workgroup memory.
    static constexpr uint32_t kBufferFence = 2;     // A release of buffers, to the workgroup at least.
    static constexpr uint32_t kDeviceFence = 4;     // A release of buffers to other workgroups.
    static constexpr uint32_t kSignal = 8;          // A write that another invocation may wait for.
    static constexpr uint32_t kObserve = 16;        // A read that may have seen such a write.
    static constexpr uint32_t kCut = 32;            // It has left events out, for its budget was spent.
  };

  bool operator==(const SharedAccessEvent&) const = default;

  bool IsAccess() const { return kind >= Kind::kRead && kind <= Kind::kAtomicWrite; }
  bool IsWrite() const { return kind == Kind::kWrite || kind == Kind::kAtomicWrite; }
  bool IsAtomic() const { return kind == Kind::kAtomicRead || kind == Kind::kAtomicWrite; }
  bool IsInBuffer() const { return memory != Memory::kWorkgroup; }

  Kind kind = Kind::kBarrierCounts;
  uint32_t variable = 0;
  std::string name;
  // In a buffer, these two count bytes.
  uint32_t scalars = 0;             // How many scalars the access touches.
  uint32_t scalars_in_element = 0;  // How many make up one element, if `name` is an array.

  // The rest is known only to the agent.
  Memory memory = Memory::kWorkgroup;
  uint32_t set = 0, binding = 0;
  uint32_t array_offset = 0;  // Where the array `name` starts in its descriptor's range.
  Role role = Role::kOrdinary;
  uint32_t follows = 0;         // The Sync bits since the packet's previous event.
  bool is_input = false;        // It reads a buffer that the shader doesn't write by the same binding.
  bool is_coherent = false;     // Other workgroups can see it, or it can see theirs.
  bool is_cooperative = false;  // Its subgroup makes it, and only the first lane logs it.
  bool has_high_word = false, has_index = false, has_value = false;
};

}  // namespace shaderlog
