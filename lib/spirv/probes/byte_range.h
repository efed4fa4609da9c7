// Which bytes an access touches, by the explicit layout of its memory. Every id here is a 32-bit unsigned
// integer, and one that would overflow is ~0 instead.
#pragma once

#include <optional>

#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv {

struct BufferRange {
  Id variable = 0;
  uint32_t set = 0;
  uint32_t binding = 0;
  Id element = 0;     // Of an array of descriptors. The constant 0 if there is none.
  Id first_byte = 0;  // From the start of what the descriptor binds.
  Id bytes = 0;       // Up to the end of the last scalar, with any gaps before it.
};

// Emits the range of one of an instruction's reads or writes, by the indices that the program gave. The code
// may go just before the instruction. Returns nothing, and emits nothing, unless the pointer leads straight
// back to a storage or uniform buffer's variable and the size of the access is known.
std::optional<BufferRange> EmitBufferRange(Builder& code, Instruction instruction, const Access& access);

// Returns whether a path ends at a scalar or a vector that takes a whole element of an unsized array.
bool FillsElement(const Module& module, const PointerPath& path);

// Emits where such a range would end, if the index into its unsized array were `element`.
std::optional<Id> EmitEndInElement(Builder& code, Instruction instruction, const Access& access, Id element);

// Emits only the `bytes` of such a range, for a pointer into any memory that has an explicit layout.
std::optional<Id> EmitAccessBytes(Builder& code, Instruction instruction, const Access& access);

// The memory of a cooperative matrix: `rows` runs of `row_bytes`, each `stride_bytes` after the one before.
// In a column-major layout, the runs are the matrix's columns.
struct CooperativeRows {
  Id rows = 0;
  Id row_bytes = 0;
  Id stride_bytes = 0;
  uint32_t element_bytes = 0;  // What the pointer points to, and so the unit of the program's stride.
};

// Returns nothing, and emits nothing, unless the instruction loads or stores a cooperative matrix by rows or
// by columns. It works for any storage class.
std::optional<CooperativeRows> EmitCooperativeRows(Builder& code, Instruction instruction);

// Emits the distance from the first byte of those rows to the end of the last.
Id EmitSpan(Builder& code, const CooperativeRows& matrix);

Id EmitSaturatingAdd(Builder& code, Id a, Id b);
Id EmitSaturatingMultiply(Builder& code, Id a, Id b);

}  // namespace shaderlog::spirv
