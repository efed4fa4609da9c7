// Where pointers lead.
#pragma once

#include <optional>
#include <vector>

#include "lib/spirv/builder.h"
#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {

// A pointer, traced back through its access chains to its root. A chain that takes its base for another type
// than it has so far, as an untyped one may, starts a path of its own.
struct PointerPath {
  // One index of an access chain.
  struct Link {
    Instruction container;  // The type that is indexed.
    Id index = 0;
  };

  // Throws if the chains don't fit their types.
  PointerPath(const Module& module, Id pointer);

  Id root = 0;  // A variable, a parameter, or any other pointer that the first link starts from.
  spv::StorageClass storage{};
  std::vector<Link> links;
  bool is_non_uniform = false;
  bool is_untyped = false;  // The root has no type, or another than that of the first link.
};

// Whether a type is an array of descriptors of buffers, rather than an array in memory.
bool IsArrayOfBlocks(const Module& module, Instruction type);

// Converts an integer of any width to a 32-bit unsigned index. A negative or oversized integer becomes an
// index that is past any length.
Id EmitIndex(Builder& code, Id integer);
// Emits the number of elements in an array, a matrix or a vector, after specialization.
Id EmitLength(Builder& code, Instruction type);
// Returns that number if it doesn't depend on specialization.
std::optional<uint32_t> FixedLength(const Module& module, Instruction type);

}  // namespace shaderlog::spirv
