#pragma once

#include <cstdint>
#include <string>

#include "lib/base/enum_names.h"

namespace shaderlog {

// Races are looked for in this many workgroups of each command, unless the capture filter names workgroups.
constexpr uint32_t kRacedWorkgroups = 4;

// Describes an access to workgroup memory, or a barrier. The agent finds races from the records of these
// events, and then drops the records.
struct SharedAccessEvent {
  // The numbers are stored.
  enum class Kind : uint8_t {
    // This event comes first in each packet, and has two arguments:
    // - How many workgroup barriers the invocation has passed.
    // - Its subgroup << 24 | how many subgroup barriers it has passed.
    kBarrierCounts,
    // The argument of these is the first scalar that they touch within their variable, or kNowhere.
    kRead,
    kWrite,
    kAtomicRead,
    kAtomicWrite,
    kBarrier,  // It is about to wait at a workgroup barrier.
    kEnd,
  };
  static constexpr EnumNames<Kind, 7> kKindNames{
      {"moment", "reads", "writes", "atomically reads", "atomically writes", "barrier", "end"}};
  // The protocol sends an invocation header's site as an event with this in place of a Kind.
  static constexpr uint32_t kInvocationHeaderNumber = 7;
  static constexpr uint32_t kNowhere = ~0U;
  static constexpr uint32_t kSubgroupShift = 24;

  Kind kind = Kind::kBarrierCounts;
  uint32_t variable = 0;
  std::string name;
  uint32_t scalars = 0;             // How many scalars the access touches.
  uint32_t scalars_in_element = 0;  // How many make up one element, if the variable is an array.

  bool operator==(const SharedAccessEvent&) const = default;
};

}  // namespace shaderlog
