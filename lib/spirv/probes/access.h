// How instructions reach memory.
#pragma once

#include <optional>
#include <vector>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// A pointer, traced back through its access chains to its root.
struct PointerPath {
  // One index of an access chain.
  struct Link {
    Instruction container;  // The type that is indexed.
    Id index = 0;
  };

  // Throws if the chains don't fit their types.
  PointerPath(const Module& module, Id pointer);

  Id root = 0;  // A variable, a parameter, or any other pointer that no chain made.
  spv::StorageClass storage{};
  std::vector<Link> links;
  bool is_non_uniform = false;
};

bool IsAccessChain(spv::Op op);

// One use of a pointer by an instruction.
struct Access {
  enum Kind : uint8_t { kRead, kWrite, kAtomicRead, kAtomicWrite, kOther };

  Kind kind = kOther;  // kOther means that the pointer is passed on, as to a function.
  Id pointer = 0;
};

// Returns the pointers that an instruction uses. Deriving one pointer from another isn't a use.
std::vector<Access> AccessesOf(const Module& module, Instruction instruction);

// Returns the id of an instruction's result, if that is a typed value. It works for unknown opcodes too.
std::optional<Id> ValueOf(const Module& module, Instruction instruction);

// Converts an integer of any width to a 32-bit unsigned index. A negative or oversized integer becomes an
// index that is past any length.
Id EmitIndex(Builder& code, Id integer);
// Emits the number of elements in an array, a matrix or a vector, after specialization.
Id EmitLength(Builder& code, Instruction type);
// Returns that number if it doesn't depend on specialization.
std::optional<uint32_t> FixedLength(const Module& module, Instruction type);

}  // namespace shaderlog::spirv
