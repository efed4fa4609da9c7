#include "tests/workloads/vkplay/stages.h"

#include "tests/workloads/vkplay/descriptors.h"

namespace vkplay {

StageExtras::StageExtras(const Plan& plan, const Layout& layout) {
  static constexpr VkSpecializationMapEntry kEntries[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}};
  if (plan.local_size[0] != 0) {
    specialization_ = {Count(kEntries), kEntries, sizeof(plan.local_size), plan.local_size.data()};
  }
  if (plan.descriptors != DescriptorStyle::kHeap) return;
  mapping_ = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT,
              .descriptorSet = layout.buffer_set_index(),
              .bindingCount = 2,
              .resourceMask = VK_SPIRV_RESOURCE_TYPE_ALL_EXT,
              .source = VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT,
              .sourceData = {.constantOffset = {.heapArrayStride = kHeapStride}}};
  if (plan.heap_index_at) {
    mapping_.source = VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT;
    mapping_.sourceData.pushIndex = {
        .pushOffset = *plan.heap_index_at, .heapIndexStride = kHeapStride, .heapArrayStride = kHeapStride};
  }
  mappings_ = {VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, nullptr, 1, &mapping_};
  chain_ = &mappings_;
}

Stages::Stages(const Device& device, const Layout& layout, std::span<const Shader> shaders)
    : device_(device), shaders_(shaders), extras_(device.plan(), layout) {
  for (const Shader& shader : shaders) {
    infos_.push_back({.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                      .pNext = extras_.chain(),
                      .stage = shader.stage,
                      .pName = shader.entry.c_str(),
                      .pSpecializationInfo = extras_.specialization()});
  }
}

void Stages::AddCode() {
  for (size_t i = 0; i < shaders_.size(); ++i) {
    const Shader& shader = shaders_[i];
    code_.push_back(
        {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, shader.code_bytes(), shader.code.data()});
    if (device_.plan().inline_modules) {
      Chain(infos_[i], code_.back());
      continue;
    }
    Owned<VkShaderModule>& module = modules_[shader.path];
    if (!module) {
      module = VK_CREATE(device_, ShaderModule, code_.back());
      device_.Name(VK_OBJECT_TYPE_SHADER_MODULE, module, DebugName(device_.plan(), shader));
    }
    infos_[i].module = module;
  }
}

void Stages::AddIdentifiers(std::span<const Bytes> identifiers) {
  for (size_t i = 0; i < infos_.size(); ++i) {
    identifiers_.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT,
                            nullptr, Count(identifiers[i]), identifiers[i].data()});
    Chain(infos_[i], identifiers_.back());
  }
}

std::vector<Bytes> Stages::Identifiers() const {
  std::vector<Bytes> identifiers;
  for (size_t i = 0; i < infos_.size(); ++i) {
    VkShaderModuleIdentifierEXT answer{VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT};
    if (infos_[i].module) {
      VK_FN(device_, vkGetShaderModuleIdentifierEXT)(device_, infos_[i].module, &answer);
    } else {
      VkShaderModuleCreateInfo code = code_[i];
      code.pNext = nullptr;
      VK_FN(device_, vkGetShaderModuleCreateInfoIdentifierEXT)(device_, &code, &answer);
    }
    identifiers.emplace_back(answer.identifier, answer.identifier + answer.identifierSize);
  }
  return identifiers;
}

std::string DebugName(const Plan& plan, const Shader& shader) {
  return plan.pipeline_name.empty() ? "" : shader.path.substr(shader.path.rfind('/') + 1);
}

}  // namespace vkplay
