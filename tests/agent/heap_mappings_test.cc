#include "agent/layer/pipelines/heap_mappings.h"

#include <gtest/gtest.h>
#include <vulkan/vulkan_core.h>

#include "lib/spirv/instruction.h"

namespace shaderlog::agent {
namespace {

// Declares `layout(set = 1, binding = 2) uniform Block { uint words[4]; }`, which spans 64 bytes.
spirv::Words ModuleWithBlock(spv::Op length_op = spv::OpConstant) {
  enum : spirv::Id { kUint = 1, kLength, kArray, kBlock, kPointer, kVariable, kBound };
  spirv::Words code{spv::MagicNumber, 0x10000, 0, kBound, 0};
  spirv::Emit(code, spv::OpDecorate, {kVariable, spv::DecorationDescriptorSet, 1});
  spirv::Emit(code, spv::OpDecorate, {kVariable, spv::DecorationBinding, 2});
  spirv::Emit(code, spv::OpDecorate, {kArray, spv::DecorationArrayStride, 16});
  spirv::Emit(code, spv::OpDecorate, {kBlock, spv::DecorationBlock});
  spirv::Emit(code, spv::OpMemberDecorate, {kBlock, 0, spv::DecorationOffset, 0});
  spirv::Emit(code, spv::OpTypeInt, {kUint, 32, 0});
  spirv::Emit(code, length_op, {kUint, kLength, 4});
  spirv::Emit(code, spv::OpTypeArray, {kArray, kUint, kLength});
  spirv::Emit(code, spv::OpTypeStruct, {kBlock, kArray});
  spirv::Emit(code, spv::OpTypePointer, {kPointer, spv::StorageClassUniform, kBlock});
  spirv::Emit(code, spv::OpVariable, {kPointer, kVariable, spv::StorageClassUniform});
  return code;
}

struct BlockMapping {
  uint32_t offset = 0, set = 1, first_binding = 2, bindings = 1;
};

// Returns whether the mapping may read the last 8 of 256 bytes.
bool MapsTail(BlockMapping block, const spirv::Words& code = ModuleWithBlock()) {
  const VkDescriptorSetAndBindingMappingEXT mapping{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT,
      .descriptorSet = block.set,
      .firstBinding = block.first_binding,
      .bindingCount = block.bindings,
      .resourceMask = VK_SPIRV_RESOURCE_TYPE_UNIFORM_BUFFER_BIT_EXT,
      .source = VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_DATA_EXT,
      .sourceData = {.pushDataOffset = block.offset}};
  const VkShaderDescriptorSetAndBindingMappingInfoEXT info{
      VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, nullptr, 1, &mapping};
  return MapsPushDataFrom(248, &info, code);
}

TEST(HeapMappings, ABlockInThePushDataReadsOnlyItsOwnBytes) {
  EXPECT_FALSE(MapsTail({.offset = 184}));
  EXPECT_TRUE(MapsTail({.offset = 188}));
}

TEST(HeapMappings, OnlyTheMappedBindingsCount) {
  EXPECT_FALSE(MapsTail({.offset = 252, .set = 0}));
  EXPECT_FALSE(MapsTail({.offset = 252, .first_binding = 0, .bindings = 2}));
  EXPECT_FALSE(MapsTail({.offset = 252, .first_binding = 3, .bindings = UINT32_MAX}));
  EXPECT_TRUE(MapsTail({.offset = 252, .first_binding = 1, .bindings = UINT32_MAX}));
}

TEST(HeapMappings, ABlockOfUnknownSizeMayReadAnything) {
  EXPECT_TRUE(MapsTail({}, ModuleWithBlock(spv::OpSpecConstant)));
  EXPECT_TRUE(MapsTail({}, spirv::Words(8))) << "it isn't SPIR-V";
}

}  // namespace
}  // namespace shaderlog::agent
