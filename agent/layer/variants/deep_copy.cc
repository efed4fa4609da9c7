#include "agent/layer/variants/deep_copy.h"

#include <cstring>
#include <type_traits>

#include "lib/base/error.h"
#include "lib/base/units.h"

namespace shaderlog::agent {
namespace {

// Whether the object comes out the same without this struct.
bool IsDispensable(const VkBaseInStructure& link) {
  switch (link.sType) {
    case VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT:
    case VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO:
    case VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO:
    case VK_STRUCTURE_TYPE_SHADER_MODULE_VALIDATION_CACHE_CREATE_INFO_EXT:
      return true;
    case VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR:
      return reinterpret_cast<const VkPipelineBinaryInfoKHR&>(link).binaryCount == 0;
    default:
      return false;
  }
}

const VkSamplerCreateInfo* EmbeddedSamplerOf(const VkDescriptorSetAndBindingMappingEXT& mapping) {
  const VkDescriptorMappingSourceDataEXT& source = mapping.sourceData;
  switch (mapping.source) {
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT:
      return source.constantOffset.pEmbeddedSampler;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT:
      return source.pushIndex.pEmbeddedSampler;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_EXT:
      return source.indirectIndex.pEmbeddedSampler;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_ARRAY_EXT:
      return source.indirectIndexArray.pEmbeddedSampler;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_SHADER_RECORD_INDEX_EXT:
      return source.shaderRecordIndex.pEmbeddedSampler;
    default:
      return nullptr;
  }
}

}  // namespace

// Each method takes part of a shallow copy, and points it at copies of its own.
class DeepCopy::Copier {
 public:
  explicit Copier(DeepCopy& owner, const GraphicsState* graphics = nullptr)
      : owner_(owner), graphics_(graphics) {}

  template <typename Element>
  Element* Array(const Element*& pointer, size_t count) {
    if (count == 0) pointer = nullptr;
    if (pointer == nullptr) return nullptr;
    auto* copies =
        static_cast<Element*>(Duplicate(static_cast<const void*>(pointer), count * sizeof(Element)));
    for (Element& copy : std::span(copies, count)) Deepen(copy);
    pointer = copies;
    return copies;
  }

 private:
  void* Duplicate(const void* from, size_t bytes) {
    owner_.bytes_ += bytes;
    if (owner_.bytes_ > kMaxBytes) Fail("its create info is over the limit of {}", FormatSize(kMaxBytes));
    return std::memcpy(owner_.memory_.allocate(bytes, alignof(uint64_t)), from, bytes);
  }

  void Array(const void*& pointer, size_t bytes) {
    pointer = pointer != nullptr && bytes != 0 ? Duplicate(pointer, bytes) : nullptr;
  }

  void String(const char*& text) {
    if (text != nullptr) Array(text, std::strlen(text) + 1);
  }

  template <typename Void>
  void Chain(Void*& next) {
    const auto* link = static_cast<const VkBaseInStructure*>(next);
    while (link != nullptr && IsDispensable(*link)) link = link->pNext;
    next = link != nullptr ? CopyLink(*link) : nullptr;
  }

  void* CopyLink(const VkBaseInStructure& link) {
    switch (link.sType) {
#define SHADERLOG_COPYABLE(type, name)                        \
  case type: {                                                \
    const auto* typed = reinterpret_cast<const name*>(&link); \
    return Array(typed, 1);                                   \
  }
#define SHADERLOG_UNCOPYABLE(type, name) \
  case type:                             \
    Fail("its {} can't be copied", #name);
#include "vulkan_tables/chained_structures.inc"
#undef SHADERLOG_COPYABLE
#undef SHADERLOG_UNCOPYABLE
      default:
        Fail("it has a struct of type {}, which is newer than this build of shaderlog",
             static_cast<int>(link.sType));
    }
  }

  template <typename Struct>
  void Deepen(Struct& copy) {
    if constexpr (std::is_class_v<Struct>) {
      Prune(copy);
      CopyMembers(copy);
    }
  }

  template <typename Struct>
  void Prune(Struct& copy) {
    if constexpr (requires { graphics_->Prune(copy); }) {
      if (graphics_ == nullptr) Fail("it has graphics state, but isn't a graphics pipeline");
      graphics_->Prune(copy);
    }
  }
  static void Prune(VkShaderCreateInfoEXT& info) { info.codeSize = 0; }
  static void Prune(VkDescriptorSetAndBindingMappingEXT& mapping) {
    if (EmbeddedSamplerOf(mapping) != nullptr) Fail("its embedded samplers can't be copied");
  }

#define SHADERLOG_MEMBERS(name, ...) \
  void CopyMembers([[maybe_unused]] name& s) { __VA_ARGS__ }  // NOLINT(bugprone-macro-parentheses)
#include "vulkan_tables/structure_members.inc"
#undef SHADERLOG_MEMBERS

  DeepCopy& owner_;
  const GraphicsState* graphics_;
};

VkComputePipelineCreateInfo& DeepCopy::Copy(const VkComputePipelineCreateInfo& info) {
  const auto* original = &info;
  return *Copier(*this).Array(original, 1);
}

VkGraphicsPipelineCreateInfo& DeepCopy::Copy(const VkGraphicsPipelineCreateInfo& info,
                                             const GraphicsState& state) {
  const auto* original = &info;
  return *Copier(*this, &state).Array(original, 1);
}

std::span<VkShaderCreateInfoEXT> DeepCopy::Copy(std::span<const VkShaderCreateInfoEXT> infos) {
  const auto* originals = infos.data();
  return {Copier(*this).Array(originals, infos.size()), infos.size()};
}

}  // namespace shaderlog::agent
