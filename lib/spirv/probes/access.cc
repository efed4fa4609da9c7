#include "lib/spirv/probes/access.h"

#include <algorithm>

#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace {

Instruction PartOf(const Module& module, Instruction type, Id index) {
  switch (type.op()) {
    case spv::OpTypeStruct:
      return module.Definition(type[size_t{module.Constant(index).value_or(0)} + 1]);
    case spv::OpTypeArray:
    case spv::OpTypeRuntimeArray:
    case spv::OpTypeMatrix:
    case spv::OpTypeVector:
    case spv::OpTypeVectorIdEXT:
    case spv::OpTypeCooperativeMatrixKHR:
    case spv::OpTypeCooperativeMatrixNV:
      return module.Definition(type[1]);
    default:
      Fail("an access chain into a type that it doesn't know");
  }
}

}  // namespace

PointerPath::PointerPath(const Module& module, Id pointer)
    : root(pointer),
      storage(static_cast<spv::StorageClass>(module.TypeOf(pointer)[1] & spv::StorageClassMax)) {
  const auto has_non_uniform = [&](Id id) {
    return module.Decoration(id, spv::DecorationNonUniform).has_value();
  };
  Id type = 0;  // What the path so far points to, or 0 if that isn't known.
  const auto start_at = [&](Id start) {
    const Instruction pointer_type = module.TypeOf(start);
    root = start;
    links.clear();
    is_non_uniform |= has_non_uniform(start);
    is_untyped = pointer_type.op() != spv::OpTypePointer;
    type = is_untyped ? 0 : pointer_type[2];
  };
  const std::vector<Instruction> steps = DerivationOf(module, pointer);
  if (steps.empty()) start_at(pointer);
  for (const Instruction& step : steps) {
    const std::optional<Chain> chain = ChainOf(step);
    if (!chain) {
      start_at(step[1]);
      continue;
    }
    if (&step == &steps.front()) start_at(chain->base);
    if (chain->base_type != 0 && chain->base_type != type) {
      start_at(chain->base);
      is_untyped = true;
      type = chain->base_type;
    }
    is_non_uniform |= has_non_uniform(step[1]) || std::ranges::any_of(chain->indices, has_non_uniform);
    for (const Id index : chain->indices) {
      links.push_back({module.Definition(type), index});
      type = PartOf(module, links.back().container, index)[0];
    }
  }
}

bool IsArrayOfBlocks(const Module& module, Instruction type) {
  if (type.op() != spv::OpTypeArray && type.op() != spv::OpTypeRuntimeArray) return false;
  return module.Decoration(type[1], spv::DecorationBlock) ||
         module.Decoration(type[1], spv::DecorationBufferBlock);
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
