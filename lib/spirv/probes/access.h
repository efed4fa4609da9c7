// How instructions reach memory.
#pragma once

#include <optional>
#include <vector>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// A pointer, traced back through its access chains.
struct PointerPath {
  struct Turn {
    Instruction container;  // The type that is indexed.
    Id index = 0;
  };

  // Throws if the chains don't fit their types.
  PointerPath(const Module& module, Id pointer);

  Id root = 0;  // A variable, a parameter, or any other pointer that no chain made.
  spv::StorageClass storage{};
  std::vector<Turn> turns;
  bool is_non_uniform = false;
};

bool IsAccessChain(spv::Op op);

struct Access {
  enum Kind : uint8_t { kRead, kWrite, kAtomicRead, kAtomicWrite, kOther };

  Kind kind = kOther;  // That is for a pointer which is handed on, as to a function.
  Id pointer = 0;
};

// The pointers that an instruction uses, unless it only derives another from them.
std::vector<Access> AccessesOf(const Module& module, Instruction instruction);

// The id of an instruction's result, if that is a value with a type. It works for unknown opcodes too.
std::optional<Id> ValueOf(const Module& module, Instruction instruction);

// An integer of any width as a 32-bit unsigned one. Those that are negative or too large stay past any
// length.
Id EmitIndex(Builder& code, Id integer);
// How many elements an array, a matrix or a vector has, as specialized.
Id EmitLength(Builder& code, Instruction type);
// The same, if the module fixes it.
std::optional<uint32_t> FixedLength(const Module& module, Instruction type);

}  // namespace shaderlog::spirv
