// Questions about the instructions that make values from values.
#pragma once

#include <optional>
#include <span>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// Returns the number of a GLSL.std.450 instruction. Any other gets 0, which is GLSLstd450Bad.
uint32_t GlslInstructionOf(const Module& module, Instruction instruction);
// Whether an instruction only computes its result from its inputs, as arithmetic and conversions do.
bool IsComputation(const Module& module, Instruction instruction);
std::span<const Id> InputsOf(Instruction computation);
// Returns the instruction that made a value, before any bit casts.
Instruction ProducerOf(const Module& module, Id value);

// An operation of a subgroup, whose result comes from the values of other invocations.
struct Exchange {
  size_t operand = 0;  // The one that holds the value.
  bool combines = false;
};
std::optional<Exchange> ExchangeOf(Instruction instruction);
// Emits the same exchange of a 32-bit unsigned integer. One that combines values gives the greatest.
Id EmitExchange(Builder& code, Instruction instruction, Id word);

}  // namespace shaderlog::spirv
