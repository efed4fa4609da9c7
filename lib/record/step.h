// The details of the sites that a trace defines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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

}  // namespace shaderlog
