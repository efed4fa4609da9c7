#include "lib/spirv/probes/storage_ranges.h"

#include "lib/spirv/probes/access.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

uint32_t NarrowestStoredBytes(const Module& module, spv::StorageClass storage) {
  if (module.HasCapability(spv::CapabilityUniformAndStorageBuffer8BitAccess) ||
      (module.HasCapability(spv::CapabilityStorageBuffer8BitAccess) &&
       storage == spv::StorageClassStorageBuffer))
    return 1;
  const bool has_halves = module.HasCapability(spv::CapabilityStorageBuffer16BitAccess) ||
                          module.HasCapability(spv::CapabilityUniformAndStorageBuffer16BitAccess);
  return has_halves ? 2 : 4;
}

bool IsReadOnlyBuffer(const Module& module, Id variable, Instruction block) {
  if (module.Decoration(variable, spv::DecorationNonWritable)) return true;
  for (uint32_t member = 0; member + 1 < block.operand_count(); ++member) {
    if (!module.MemberDecoration(block[0], member, spv::DecorationNonWritable)) return false;
  }
  return true;
}

}  // namespace

Id StorageRanges::Emit(Builder& code, Id variable, std::optional<Id> element, bool is_non_uniform) {
  if (!aliases_.contains(variable)) aliases_.emplace(variable, Declare(variable));
  const Alias& alias = aliases_.at(variable);
  Id block = alias.variable;
  if (element) block = code.Value(spv::OpAccessChain, alias.to_block, {block, *element});
  if (element && is_non_uniform) editor_.Decorate(block, spv::DecorationNonUniform);
  return code.Uint(spv::OpIMul, {code.Uint(spv::OpArrayLength, {block, 0}), code.Constant(alias.stride)});
}

StorageRanges::Alias StorageRanges::Declare(Id variable) {
  const Module& module = editor_.module();
  const auto storage = static_cast<spv::StorageClass>(module.TypeOf(variable)[1] & spv::StorageClassMax);
  const Instruction declared = PointeeOf(module, variable);
  const bool is_array = IsArrayOfBlocks(module, declared);
  const uint32_t stride = NarrowestStoredBytes(module, storage);

  const Id scalar = editor_.Type(spv::OpTypeInt, {stride * 8, 0});
  const Id array = editor_.NewId();
  const Id block = editor_.NewId();
  spirv::Emit(editor_.additions(Part::kGlobals), spv::OpTypeRuntimeArray, {array, scalar});
  spirv::Emit(editor_.additions(Part::kGlobals), spv::OpTypeStruct, {block, array});
  editor_.Decorate(array, spv::DecorationArrayStride, {stride});
  editor_.Decorate(block,
                   storage == spv::StorageClassUniform ? spv::DecorationBufferBlock : spv::DecorationBlock);
  Words& annotations = editor_.additions(Part::kAnnotations);
  spirv::Emit(annotations, spv::OpMemberDecorate, {block, 0, spv::DecorationOffset, 0});
  // A descriptor heap's mappings go by this, and a stage without stores requires it.
  if (IsReadOnlyBuffer(module, variable, is_array ? module.Definition(declared[1]) : declared))
    spirv::Emit(annotations, spv::OpMemberDecorate, {block, 0, spv::DecorationNonWritable});

  const Id alias =
      editor_.AddVariable(storage, is_array ? editor_.Type(declared.op(), {block}, declared.From(2)) : block);
  for (const spv::Decoration decoration : {spv::DecorationDescriptorSet, spv::DecorationBinding})
    editor_.Decorate(alias, decoration, {module.Decoration(variable, decoration).value_or(0)});
  return {alias, editor_.Pointer(storage, block), stride};
}

}  // namespace shaderlog::spirv
