// VK_EXT_shader_object.
#include <algorithm>

#include "agent/layer/pipelines/compile_timer.h"
#include "agent/layer/pipelines/creation_observer.h"

namespace shaderlog::agent {

namespace {

RegisteredStages RegisterObject(Device& device, const VkShaderCreateInfoEXT& info) {
  // Whether a draw has views is known only when it is recorded. Without views, ViewIndex is 0.
  const bool may_have_views = device.driver().traits.multiview &&
                              (info.stage & (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT)) != 0;
  const StageRequest request{std::make_shared<ShaderModule>(info.pCode, info.codeSize),
                             info.pName,
                             info.stage,
                             info.pSpecializationInfo,
                             info.pNext,
                             may_have_views};
  PushLayouts& layouts = device.part<Pipelines>().push_layouts;
  const PushLayout& layout = (info.flags & VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT) != 0
                                 ? layouts.push_data()
                                 : *layouts.For({info.pPushConstantRanges, info.pushConstantRangeCount});
  const bool is_alone = info.stage == VK_SHADER_STAGE_COMPUTE_BIT &&
                        (info.flags & VK_SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT) == 0;
  return RegisterStages(device, {&request, 1}, layout, is_alone ? Linkage::kComplete : Linkage::kOpen);
}

VkShaderCreateInfoEXT Apply(VkShaderCreateInfoEXT info, const RewrittenStages& shader) {
  shader.needs.push_layout->WriteRangesTo(info);
  if (shader.needs.needs_slot()) {
    info.codeSize = shader.code[0].size() * sizeof(uint32_t);
    info.pCode = shader.code[0].data();
  }
  return info;
}

VkResult CreateShadersEXT(VkDevice handle, uint32_t count, const VkShaderCreateInfoEXT* infos,
                          const VkAllocationCallbacks* allocator, VkShaderEXT* shaders) {
  Device& device = Device::Of(handle);
  std::fill_n(shaders, count, VK_NULL_HANDLE);
  // A binary has no SPIR-V to rewrite. Programs must be ready for this answer, and come back with it.
  if (std::ranges::count(std::span(infos, count), VK_SHADER_CODE_TYPE_BINARY_EXT,
                         &VkShaderCreateInfoEXT::codeType) != 0) {
    return VK_INCOMPATIBLE_SHADER_BINARY_EXT;
  }
  std::vector<Creation> creations;
  for (uint32_t i = 0; i < count; ++i) creations.push_back({RegisterObject(device, infos[i])});
  device.Notify(&CreationObserver::OnShaderObjectsRequested, std::span(infos, count), std::span(creations));
  std::vector<RewrittenStages> rewritten;
  for (const Creation& creation : creations) rewritten.push_back(RewriteOrGiveUp(device, creation.stages));
  const auto create = [&] {
    std::vector<VkShaderCreateInfoEXT> changed;
    for (uint32_t i = 0; i < count; ++i) changed.push_back(Apply(infos[i], rewritten[i]));
    return device.next().CreateShadersEXT(handle, count, changed.data(), allocator, shaders);
  };

  ShaderSetNeeds instrumented;
  for (const RewrittenStages& shader : rewritten) {
    if (shader.needs.logs) instrumented.Include(shader.needs);
  }
  const TimedCompile timed(device, instrumented);
  VkResult result = create();
  if (result < 0 &&
      std::ranges::any_of(rewritten, [](const auto& shader) { return shader.needs.needs_slot(); })) {
    for (uint32_t i = 0; i < count; ++i) {
      device.next().DestroyShaderEXT(handle, shaders[i], allocator);
      shaders[i] = VK_NULL_HANDLE;
      rewritten[i].needs = GiveUpOn(device, rewritten[i].needs, RefusalBy(result));
    }
    result = create();
  }
  for (uint32_t i = 0; i < count; ++i) {
    rewritten[i].needs.objects = {{VK_OBJECT_TYPE_SHADER_EXT, reinterpret_cast<uint64_t>(shaders[i])}};
    if (shaders[i] != VK_NULL_HANDLE)
      device.part<Pipelines>().shader_objects.Insert(
          shaders[i], std::make_shared<ShaderSet>(rewritten[i].needs, creations[i].attachment));
  }
  return result;
}

void DestroyShaderEXT(VkDevice handle, VkShaderEXT shader, const VkAllocationCallbacks* allocator) {
  Device& device = Device::Of(handle);
  device.part<Pipelines>().shader_objects.Erase(shader);
  device.next().DestroyShaderEXT(handle, shader, allocator);
}

// What the driver compiled would be unsafe without the layer. A driver knows its own binaries by their
// header, so it rejects one that has lost it, and a later run compiles afresh.
VkResult GetShaderBinaryDataEXT(VkDevice handle, VkShaderEXT shader, size_t* size, void* data) {
  const VkResult result = Device::Of(handle).next().GetShaderBinaryDataEXT(handle, shader, size, data);
  if (result == VK_SUCCESS && data != nullptr) std::fill_n(static_cast<char*>(data), *size, 0);
  return result;
}

}  // namespace

Hooks ShaderObjectHooks() {
  return {SHADERLOG_HOOK(CreateShadersEXT), SHADERLOG_HOOK(DestroyShaderEXT),
          SHADERLOG_HOOK(GetShaderBinaryDataEXT)};
}

}  // namespace shaderlog::agent
