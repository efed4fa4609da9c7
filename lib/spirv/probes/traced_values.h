// What a trace records of an instruction. The trace pass writes by these rules, and the debugger reads by
// them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// Returns the value that an instruction makes or stores, unless that is a pointer or a handle, or is
// arbitrary. The trace skips the instruction if the value isn't plain data.
std::optional<Id> TracedValueOf(const Module& module, Instruction instruction);

// Returns the indices that an access computed. In a record, they follow the value.
std::vector<Id> TracedIndicesOf(const Module& module, Instruction instruction);

// A scalar or a vector within a value.
struct ValuePart {
  std::vector<uint32_t> path;
  Id type = 0;
  size_t first_word = 0;
};

// Returns the parts of a type of plain data in the order in which they are recorded, up to kMaxTracedWords.
// An array whose length is a specialization constant has only its first element.
constexpr size_t kMaxTracedWords = 1024;
std::vector<ValuePart> PartsOf(const Module& module, Instruction type);

// Returns the scalar specialization constants that these functions use. They are recorded at the entry.
std::vector<Instruction> TracedConstantsOf(const Module& module,
                                           std::span<const std::span<const Instruction>> functions);

}  // namespace shaderlog::spirv
