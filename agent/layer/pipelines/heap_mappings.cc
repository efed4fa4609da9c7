#include "agent/layer/pipelines/heap_mappings.h"

#include <algorithm>

#include "agent/layer/dispatch/chain.h"
#include "lib/base/error.h"
#include "lib/spirv/push_block.h"

namespace shaderlog::agent {
namespace {

constexpr uint64_t kUnknownEnd = UINT64_MAX;
constexpr uint64_t kIndexBytes = sizeof(uint32_t);
constexpr uint64_t kAddressBytes = sizeof(VkDeviceAddress);

// A combined image sampler may find its sampler through a second value.
template <typename Source>
uint64_t LastOffset(const VkDescriptorSetAndBindingMappingEXT& mapping, const Source& source) {
  const bool has_sampler =
      (mapping.resourceMask & VK_SPIRV_RESOURCE_TYPE_COMBINED_SAMPLED_IMAGE_BIT_EXT) != 0 &&
      !source.useCombinedImageSamplerIndex;
  return std::max(source.pushOffset, has_sampler ? source.samplerPushOffset : 0);
}

// The shader's uniform blocks lie in the push data itself.
uint64_t EndOfBlocks(const VkDescriptorSetAndBindingMappingEXT& mapping, std::span<const uint32_t> code) {
  if (code.empty()) return 0;
  try {
    const std::optional<uint64_t> bytes = spirv::UniformBlockBytes(
        spirv::Module(code), mapping.descriptorSet, mapping.firstBinding, mapping.bindingCount);
    if (!bytes) return kUnknownEnd;
    return *bytes == 0 ? 0 : mapping.sourceData.pushDataOffset + *bytes;
  } catch (const Error&) {
    return kUnknownEnd;
  }
}

// Where the push data that a mapping reads ends.
uint64_t EndOfReads(const VkDescriptorSetAndBindingMappingEXT& mapping, std::span<const uint32_t> code) {
  const VkDescriptorMappingSourceDataEXT& source = mapping.sourceData;
  switch (mapping.source) {
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT:
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_SHADER_RECORD_INDEX_EXT:
    case VK_DESCRIPTOR_MAPPING_SOURCE_SHADER_RECORD_DATA_EXT:
    case VK_DESCRIPTOR_MAPPING_SOURCE_SHADER_RECORD_ADDRESS_EXT:
      return 0;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT:
      return LastOffset(mapping, source.pushIndex) + kIndexBytes;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_EXT:
      return LastOffset(mapping, source.indirectIndex) + kAddressBytes;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_ARRAY_EXT:
      return LastOffset(mapping, source.indirectIndexArray) + kAddressBytes;
    case VK_DESCRIPTOR_MAPPING_SOURCE_RESOURCE_HEAP_DATA_EXT:
      return source.heapData.pushOffset + kIndexBytes;
    case VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_DATA_EXT:
      return EndOfBlocks(mapping, code);
    case VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_ADDRESS_EXT:
      return source.pushAddressOffset + kAddressBytes;
    case VK_DESCRIPTOR_MAPPING_SOURCE_INDIRECT_ADDRESS_EXT:
      return source.indirectAddress.pushOffset + kAddressBytes;
    default:
      return kUnknownEnd;
  }
}

}  // namespace

bool MapsPushDataFrom(uint32_t offset, const void* chain, std::span<const uint32_t> code) {
  const auto* info = FindInChain<VkShaderDescriptorSetAndBindingMappingInfoEXT>(
      chain, VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT);
  return info != nullptr &&
         std::ranges::any_of(std::span(info->pMappings, info->mappingCount),
                             [&](const auto& mapping) { return EndOfReads(mapping, code) > offset; });
}

}  // namespace shaderlog::agent
