// The details of the sites that a trace or the race check defines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/enum_names.h"

namespace shaderlog {

// A basic block of a shader, as a node of its control-flow graph.
struct BasicBlock {
  static constexpr size_t kMaxListed = 128;  // The limit on the length of each list.
  static constexpr size_t kMaxTextBytes = 160;

  struct Exit {
    uint32_t to = 0;
    std::string when;  // Such as "true" or "case 3". Empty if always.

    bool operator==(const Exit&) const = default;
  };

  uint32_t label = 0;
  uint32_t function = 0;  // The label of its function's first block.
  std::string function_name;
  std::vector<std::string> lines;  // What it does: its source lines, or else its opcodes.
  std::vector<Exit> exits;
  std::vector<uint32_t> calls;  // The first labels of the functions that it calls.

  bool operator==(const BasicBlock&) const = default;
};

// A traced instruction. Its records' messages are Opening(), then the value.
struct Step {
  uint32_t id = 0;  // The id of its result, or 0 if it has none.
  std::string op;
  std::string instruction;  // "%28 = OpIAdd %26 1"
  std::string type;         // Of the value, if there is one.
  std::string code;         // Its source line, if the module has the text.
  // Set for an OpLabel. The record's one argument is the label of the previous block, or 0 at the start of a
  // function.
  std::optional<BasicBlock> block;

  bool operator==(const Step&) const = default;

  std::string Opening() const { return type.empty() ? instruction : instruction + ": " + type + " "; }
};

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
