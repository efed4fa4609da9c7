#include "lib/spirv/probes/operations.h"

#include <spirv/unified1/GLSL.std.450.h>

namespace shaderlog::spirv {

uint32_t GlslInstructionOf(const Module& module, Instruction instruction) {
  const bool is_glsl =
      instruction.op() == spv::OpExtInst && module.Definition(instruction[2]).StringAt(1) == "GLSL.std.450";
  return is_glsl ? instruction[3] : uint32_t{GLSLstd450Bad};
}

bool IsComputation(const Module& module, Instruction instruction) {
  const spv::Op op = instruction.op();
  if (const uint32_t glsl = GlslInstructionOf(module, instruction); glsl != GLSLstd450Bad)
    return glsl != GLSLstd450Modf && glsl != GLSLstd450Frexp;  // These two write through a pointer.
  return (op >= spv::OpConvertFToU && op <= spv::OpFwidthCoarse && op != spv::OpGenericCastToPtrExplicit &&
          op != spv::OpSelect) ||
         op == spv::OpTranspose || op == spv::OpFmaKHR;
}

std::span<const Id> InputsOf(Instruction computation) {
  return computation.From(computation.op() == spv::OpExtInst ? 4 : 2);
}

Instruction ProducerOf(const Module& module, Id value) {
  constexpr int kMaxCasts = 4;  // Those of a malformed module may form a cycle.
  Instruction producer = module.Definition(value);
  for (int casts = 0; casts < kMaxCasts && producer.op() == spv::OpBitcast; ++casts)
    producer = module.Definition(producer[2]);
  return producer;
}

std::optional<Exchange> ExchangeOf(Instruction instruction) {
  const spv::Op op = instruction.op();
  switch (op) {
    case spv::OpSubgroupFirstInvocationKHR:
    case spv::OpSubgroupReadInvocationKHR:
      return Exchange{2};
    case spv::OpGroupNonUniformBroadcast:
    case spv::OpGroupNonUniformBroadcastFirst:
    case spv::OpGroupNonUniformShuffle:
    case spv::OpGroupNonUniformShuffleXor:
    case spv::OpGroupNonUniformShuffleUp:
    case spv::OpGroupNonUniformShuffleDown:
    case spv::OpGroupNonUniformQuadBroadcast:
    case spv::OpGroupNonUniformQuadSwap:
    case spv::OpGroupNonUniformRotateKHR:
      return Exchange{3};
    default:
      if (op < spv::OpGroupNonUniformIAdd || op > spv::OpGroupNonUniformLogicalXor) return std::nullopt;
      return Exchange{4, true};
  }
}

Id EmitExchange(Builder& code, Instruction instruction, Id word) {
  const Exchange exchange = ExchangeOf(instruction).value_or(Exchange{2});
  const std::span original = instruction.From(2, exchange.operand - 1);
  Words operands(original.begin(), original.end());
  operands[exchange.operand - 2] = word;
  return code.Value(exchange.combines ? spv::OpGroupNonUniformUMax : instruction.op(), code.editor().Uint(),
                    {}, operands);
}

}  // namespace shaderlog::spirv
