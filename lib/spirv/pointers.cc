#include "lib/spirv/pointers.h"

#include <algorithm>

#include "lib/base/error.h"

namespace shaderlog::spirv {
namespace {

bool IsAtomicUpdate(spv::Op op) {
  return (op >= spv::OpAtomicExchange && op <= spv::OpAtomicXor) || op == spv::OpAtomicFAddEXT ||
         op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT;
}

bool IsNonSemantic(const Module& module, Instruction call) {
  return module.Definition(call[2]).StringAt(1).starts_with("NonSemantic.");
}

}  // namespace

bool IsPointerType(Instruction type) {
  return type.op() == spv::OpTypePointer || type.op() == spv::OpTypeUntypedPointerKHR;
}

bool IsVariable(spv::Op op) { return op == spv::OpVariable || op == spv::OpUntypedVariableKHR; }

bool IsPointer(const Module& module, Id id) {
  const std::optional<Instruction> definition = module.FindDefinition(id);
  return definition && ValueOf(module, *definition) && IsPointerType(module.TypeOf(id));
}

std::optional<Chain> ChainOf(Instruction instruction) {
  switch (instruction.op()) {
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpCopyObject:
      return Chain{instruction[2], 0, instruction.From(3)};
    case spv::OpUntypedAccessChainKHR:
    case spv::OpUntypedInBoundsAccessChainKHR:
      return Chain{instruction[3], instruction[2], instruction.From(4)};
    default:
      return std::nullopt;
  }
}

std::vector<Instruction> DerivationOf(const Module& module, Id pointer) {
  constexpr size_t kMaxChains = 256;  // A malformed module's access chains may form a cycle.
  std::vector<Instruction> steps;
  while (true) {
    const Instruction step = module.Definition(pointer);
    const std::optional<Chain> chain = ChainOf(step);
    if (!chain && step.op() != spv::OpBufferPointerEXT) break;
    if (steps.size() == kMaxChains) Fail("a pointer that passes over {} access chains", kMaxChains);
    steps.push_back(step);
    pointer = chain ? chain->base : step[2];
  }
  std::ranges::reverse(steps);
  return steps;
}

Id RootOf(const Module& module, Id pointer) {
  const std::vector<Instruction> steps = DerivationOf(module, pointer);
  if (steps.empty()) return pointer;
  const std::optional<Chain> first = ChainOf(steps.front());
  return first ? first->base : steps.front()[1];
}

std::optional<Id> BaseOfArithmetic(Instruction instruction) {
  switch (instruction.op()) {
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain:
    case spv::OpRawAccessChainNV:
      return instruction[2];
    case spv::OpUntypedPtrAccessChainKHR:
    case spv::OpUntypedInBoundsPtrAccessChainKHR:
      return instruction[3];
    default:
      return std::nullopt;
  }
}

std::vector<Access> AccessesOf(const Module& module, Instruction instruction) {
  using enum Access::Kind;
  const auto starting_at = [&](Access::Kind kind, size_t operand) {
    return Access{kind, instruction[operand], true};
  };
  const auto pointers_from = [&](Access::Kind kind, size_t first) {
    std::vector<Access> accesses;
    for (const Id id : instruction.From(first)) {
      if (IsPointer(module, id) && id != ValueOf(module, instruction)) accesses.push_back({kind, id});
    }
    return accesses;
  };
  switch (instruction.op()) {
    case spv::OpLoad:
      return {{kRead, instruction[2]}};
    case spv::OpStore:
      if (IsPointer(module, instruction[1])) return {{kWrite, instruction[0]}, {kEscape, instruction[1]}};
      return {{kWrite, instruction[0]}};
    case spv::OpCopyMemory:
      return {{kRead, instruction[1]}, {kWrite, instruction[0]}};
    case spv::OpAtomicLoad:
      return {{kAtomicRead, instruction[2]}};
    case spv::OpAtomicStore:
      return {{kAtomicWrite, instruction[0]}};

    case spv::OpCopyMemorySized:
      return {starting_at(kRead, 1), starting_at(kWrite, 0)};
    case spv::OpCooperativeMatrixLoadKHR:
    case spv::OpCooperativeMatrixLoadNV:
    case spv::OpCooperativeMatrixLoadTensorNV:
    case spv::OpCooperativeVectorLoadNV:
      return {starting_at(kRead, 2)};
    case spv::OpCooperativeMatrixStoreKHR:
    case spv::OpCooperativeMatrixStoreNV:
    case spv::OpCooperativeMatrixStoreTensorNV:
    case spv::OpCooperativeVectorStoreNV:
      return {starting_at(kWrite, 0)};
    case spv::OpCooperativeVectorMatrixMulNV:
      return {starting_at(kRead, 4)};
    case spv::OpCooperativeVectorMatrixMulAddNV:
      return {starting_at(kRead, 4), starting_at(kRead, 7)};
    case spv::OpCooperativeVectorOuterProductAccumulateNV:
    case spv::OpCooperativeVectorReduceSumAccumulateNV:
      return {starting_at(kAtomicWrite, 0)};

    case spv::OpArrayLength:
      return {{kLength, instruction[2]}};
    case spv::OpUntypedArrayLengthKHR:
      return {{kLength, instruction[3]}};

    case spv::OpFunctionCall:
      return pointers_from(kArgument, 3);
    case spv::OpExtInst:
    case spv::OpExtInstWithForwardRefsKHR:
      return IsNonSemantic(module, instruction) ? std::vector<Access>() : pointers_from(kArgument, 4);
    case spv::OpImageTexelPointer:
    case spv::OpUntypedImageTexelPointerEXT:
      return pointers_from(kArgument, 2);

    case spv::OpSelect:
    case spv::OpPhi:
    case spv::OpReturnValue:
    case spv::OpBitcast:
    case spv::OpConvertPtrToU:
      return pointers_from(kEscape, 0);

    // These have masks, which could be taken for the ids of pointers.
    case spv::OpCooperativeMatrixMulAddKHR:
    case spv::OpTensorReadARM:
    case spv::OpTensorWriteARM:
    // This derives a pointer.
    case spv::OpBufferPointerEXT:
      return {};
    default:
      if (IsAtomicUpdate(instruction.op())) return {{kAtomicWrite, instruction[2]}};
      if (!instruction.is_from_extension() || ChainOf(instruction) || BaseOfArithmetic(instruction))
        return {};
      return pointers_from(kEscape, 0);
  }
}

std::vector<Id> PointersUsedBy(const Module& module, Instruction instruction) {
  if (const std::optional<Chain> chain = ChainOf(instruction)) return {chain->base};
  std::vector<Id> pointers;
  for (const Access& access : AccessesOf(module, instruction)) pointers.push_back(access.pointer);
  return pointers;
}

std::optional<Id> ValueOf(const Module& module, Instruction instruction) {
  if (instruction.operand_count() < 2 || instruction.op() == spv::OpFunction) return std::nullopt;
  const std::optional<Instruction> definition = module.FindDefinition(instruction[1]);
  const bool defines_it = definition && definition->words().data() == instruction.words().data();
  return defines_it ? std::optional(instruction[1]) : std::nullopt;
}

}  // namespace shaderlog::spirv
