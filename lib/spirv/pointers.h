// Which instructions make pointers, and which use them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// These hold for the typed and the untyped form.
bool IsPointerType(Instruction type);
bool IsVariable(spv::Op op);

// Returns whether `id` is a value of a pointer type. It takes any number.
bool IsPointer(const Module& module, Id id);

// The operands of an access chain. An OpCopyObject is a chain with no indices.
struct Chain {
  Id base = 0;
  Id base_type = 0;  // What an untyped chain takes its base to point to. A typed chain has 0.
  std::span<const Id> indices;
};
std::optional<Chain> ChainOf(Instruction instruction);

// Returns the access chains and OpBufferPointerEXTs that lead to a pointer, in the order in which they run.
std::vector<Instruction> DerivationOf(const Module& module, Id pointer);
// Returns the pointer that those start from. An OpBufferPointerEXT that comes first is itself the root.
Id RootOf(const Module& module, Id pointer);

// Returns the pointer that an instruction moves by a number of elements or bytes, if it does that.
std::optional<Id> BaseOfArithmetic(Instruction instruction);

// One use of a pointer by an instruction.
struct Access {
  enum Kind : uint8_t {
    kRead,
    kWrite,
    kAtomicRead,
    kAtomicWrite,
    kLength,    // It asks only for the length of an array.
    kArgument,  // A function, or an instruction that works like one, gets the pointer.
    kEscape,    // The pointer becomes a variable pointer, or goes to an instruction that isn't known.
  };

  bool IsRead() const { return kind == kRead || kind == kAtomicRead; }
  bool IsWrite() const { return kind == kWrite || kind == kAtomicWrite; }
  // Whether it reads or writes exactly what the pointer points to.
  bool IsExact() const { return (IsRead() || IsWrite()) && !runs_on; }

  Kind kind = kEscape;
  Id pointer = 0;
  bool runs_on = false;  // It only starts at the pointer, as the load of a cooperative matrix does.
};

// Returns the pointers that an instruction uses. Deriving one pointer from another isn't a use. In an
// instruction that isn't known, a literal that equals a pointer's id counts as a kEscape.
std::vector<Access> AccessesOf(const Module& module, Instruction instruction);

// Returns the pointers that an instruction uses, or derives another from.
std::vector<Id> PointersUsedBy(const Module& module, Instruction instruction);

// Returns the id of an instruction's result, if that is a typed value. It works for unknown opcodes too.
std::optional<Id> ValueOf(const Module& module, Instruction instruction);

}  // namespace shaderlog::spirv
