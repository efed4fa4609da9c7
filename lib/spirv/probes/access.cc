#include "lib/spirv/probes/access.h"

#include <algorithm>

#include "lib/spirv/buffer_accesses.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace {

constexpr size_t kMaxChains = 256;  // A malformed module's access chains may form a cycle.

Instruction PartOf(const Module& module, Instruction type, Id index) {
  switch (type.op()) {
    case spv::OpTypeStruct:
      return module.Definition(type[size_t{module.Constant(index).value_or(0)} + 1]);
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray:
    case spv::OpTypeMatrix:
    case spv::OpTypeVector:
      return module.Definition(type[1]);
    default:
      Fail("an access chain into a type that it doesn't know");
  }
}

bool IsPointer(const Module& module, Id id) {
  const std::optional<Instruction> definition = module.FindDefinition(id);
  return definition && ValueOf(module, *definition) && module.TypeOf(id).op() == spv::OpTypePointer;
}

// For an instruction that isn't a plain access, returns the operands that are ids and may be pointers.
std::span<const Id> PassedOperands(Instruction instruction) {
  switch (static_cast<uint32_t>(instruction.op())) {
    case spv::OpFunctionCall:
      return instruction.From(3);
    case spv::OpExtInst:
      return instruction.From(4);
    case spv::OpImageTexelPointer:
    case spv::OpCooperativeMatrixLoadNV:
    case kOpCooperativeMatrixLoadKhr:
      return instruction.From(2, 1).first(1);
    case spv::OpCooperativeMatrixStoreNV:
    case kOpCooperativeMatrixStoreKhr:
      return instruction.From(0, 1).first(1);
    default:
      return {};
  }
}

}  // namespace

PointerPath::PointerPath(const Module& module, Id pointer) : root(pointer) {
  std::vector<Id> indices;
  for (size_t chains = 0;; ++chains) {
    const Instruction step = module.Definition(root);
    is_non_uniform |= module.Decoration(root, spv::DecorationNonUniform).has_value();
    if (!IsAccessChain(step.op())) break;
    if (chains == kMaxChains) Fail("a pointer that passes over {} access chains", kMaxChains);
    indices.insert(indices.begin(), step.From(3).begin(), step.From(3).end());
    root = step[2];
  }
  const Instruction pointer_type = module.TypeOf(root);
  if (pointer_type.op() != spv::OpTypePointer) Fail("an untyped pointer");
  storage = static_cast<spv::StorageClass>(pointer_type[1] & spv::StorageClassMax);
  Instruction type = PointeeOf(module, root);
  for (const Id index : indices) {
    links.push_back({type, index});
    type = PartOf(module, type, index);
    is_non_uniform |= module.Decoration(index, spv::DecorationNonUniform).has_value();
  }
}

bool IsAccessChain(spv::Op op) {
  return op == spv::OpAccessChain || op == spv::OpInBoundsAccessChain || op == spv::OpCopyObject;
}

std::vector<Access> AccessesOf(const Module& module, Instruction instruction) {
  const spv::Op op = instruction.op();
  if (op == spv::OpLoad) return {{Access::kRead, instruction[2]}};
  if (op == spv::OpStore) return {{Access::kWrite, instruction[0]}};
  if (op == spv::OpCopyMemory) return {{Access::kRead, instruction[1]}, {Access::kWrite, instruction[0]}};
  if (op == spv::OpAtomicLoad) return {{Access::kAtomicRead, instruction[2]}};
  if (op == spv::OpAtomicStore) return {{Access::kAtomicWrite, instruction[0]}};
  if (IsAtomicUpdate(op)) return {{Access::kAtomicWrite, instruction[2]}};
  std::vector<Access> accesses;
  if (op == spv::OpExtInst && module.Definition(instruction[2]).StringAt(1).starts_with("NonSemantic."))
    return accesses;
  for (const Id operand : PassedOperands(instruction)) {
    if (IsPointer(module, operand)) accesses.push_back({Access::kOther, operand});
  }
  return accesses;
}

std::optional<Id> ValueOf(const Module& module, Instruction instruction) {
  if (instruction.operand_count() < 2 || instruction.op() == spv::OpFunction) return std::nullopt;
  const std::optional<Instruction> definition = module.FindDefinition(instruction[1]);
  const bool defines_it = definition && definition->words().data() == instruction.words().data();
  return defines_it ? std::optional(instruction[1]) : std::nullopt;
}

Id EmitIndex(Builder& code, Id integer) {
  const Instruction type = code.editor().module().TypeOf(integer);
  const ArgumentType argument = ArgumentTypeOf(code.editor().module(), type);
  if (type.op() != spv::OpTypeInt || argument.kind == ScalarKind::kOpaque)
    Fail("an index that is no integer");
  const std::vector<Id> words = EmitWords(code, integer, type);
  if (words.size() == 1) return words[0];
  return code.Uint(spv::OpSelect, {code.IsZero(words[1]), words[0], code.Constant(~0U)});
}

Id EmitLength(Builder& code, Instruction type) {
  const std::optional<uint32_t> fixed = FixedLength(code.editor().module(), type);
  return fixed ? code.Constant(*fixed) : EmitIndex(code, type[2]);
}

std::optional<uint32_t> FixedLength(const Module& module, Instruction type) {
  if (type.op() == spv::OpTypeVector || type.op() == spv::OpTypeMatrix) return type[2];
  return type.op() == spv::OpTypeArray ? module.Constant(type[2]) : std::nullopt;
}

}  // namespace shaderlog::spirv
