// Which extensions and features each option and each SPIR-V capability needs.
#include <cstdio>

#include "tests/workloads/vkplay/device_features.h"

// These save spelling each feature's structure, type and name in full. They use `features` and `plan`.
#define NEED_1_0(feature) features.Need(&VkPhysicalDeviceFeatures::feature, #feature)
#define NEED_IN(minor, TYPE, Struct, feature) \
  (features.NeedVersion(minor, #feature),     \
   features.Need(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, &VkPhysicalDevice##Struct::feature, #feature))
// For core features. A chain that has Vulkan12Features or its like may not also have the structures that it
// gathers.
#define NEED(minor, TYPE, Struct, feature)                                                    \
  (plan.more ? NEED_IN(minor, VULKAN_1_##minor##_FEATURES, Vulkan1##minor##Features, feature) \
             : NEED_IN(minor, TYPE, Struct, feature))
#define NEED_1_2(TYPE, Struct, feature)                                             \
  (plan.const_features ? NEED_IN(2, VULKAN_1_2_FEATURES, Vulkan12Features, feature) \
                       : NEED(2, TYPE, Struct, feature))
// Asking for 1.3 with each extension stands in for the extensions that it depends on.
#define NEED_EXT(extension, TYPE, Struct, feature) \
  (features.NeedExtension(#extension), NEED_IN(3, TYPE, Struct, feature))
#define TAKE_ALL(TYPE, Struct) \
  features.TakeAll<VkPhysicalDevice##Struct>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE)

namespace vkplay {
namespace {

void NeedAddresses(const Plan& plan, Features& features) {
  NEED_1_2(BUFFER_DEVICE_ADDRESS_FEATURES, BufferDeviceAddressFeatures, bufferDeviceAddress);
}

void NeedMaintenance4(const Plan& plan, Features& features) {
  NEED(3, MAINTENANCE_4_FEATURES, Maintenance4Features, maintenance4);
}

void NeedMaintenance5(Features& features) {
  NEED_EXT(VK_KHR_maintenance5, MAINTENANCE_5_FEATURES_KHR, Maintenance5FeaturesKHR, maintenance5);
}

void NeedForCapability(spv::Capability capability, const Plan& plan, Features& features) {
  switch (capability) {
    case spv::CapabilityInt8:
      return NEED_1_2(SHADER_FLOAT16_INT8_FEATURES, ShaderFloat16Int8Features, shaderInt8);
    case spv::CapabilityInt16:
      return NEED_1_0(shaderInt16);
    case spv::CapabilityFloat16:
      return NEED_1_2(SHADER_FLOAT16_INT8_FEATURES, ShaderFloat16Int8Features, shaderFloat16);
    case spv::CapabilityPhysicalStorageBufferAddresses:
      return NeedAddresses(plan, features);
    case spv::CapabilityVulkanMemoryModel:
      return NEED_1_2(VULKAN_MEMORY_MODEL_FEATURES, VulkanMemoryModelFeatures, vulkanMemoryModel);
    case spv::CapabilityGeometry:
      return NEED_1_0(geometryShader);
    case spv::CapabilityTessellation:
      return NEED_1_0(tessellationShader);
    case spv::CapabilitySampleRateShading:
      return NEED_1_0(sampleRateShading);
    case spv::CapabilityMultiView:
      return NEED(1, MULTIVIEW_FEATURES, MultiviewFeatures, multiview);
    case spv::CapabilityCooperativeMatrixKHR:
      return NEED_EXT(VK_KHR_cooperative_matrix, COOPERATIVE_MATRIX_FEATURES_KHR,
                      CooperativeMatrixFeaturesKHR, cooperativeMatrix);
    case spv::CapabilityCooperativeMatrixPerElementOperationsNV:
      return NEED_EXT(VK_NV_cooperative_matrix2, COOPERATIVE_MATRIX_2_FEATURES_NV,
                      CooperativeMatrix2FeaturesNV, cooperativeMatrixPerElementOperations);
    case spv::CapabilityUntypedPointersKHR:
      return NEED_EXT(VK_KHR_shader_untyped_pointers, SHADER_UNTYPED_POINTERS_FEATURES_KHR,
                      ShaderUntypedPointersFeaturesKHR, shaderUntypedPointers);
    default:
      return;
  }
}

void NeedForShaders(const Plan& plan, Features& features) {
  for (const std::vector<Shader>* shaders : {&plan.shaders, &plan.then_shaders, &plan.initial_shaders}) {
    for (const Shader& shader : *shaders) {
      for (const spv::Capability capability : shader.capabilities)
        NeedForCapability(capability, plan, features);
      if (shader.has_local_size_id) NeedMaintenance4(plan, features);
    }
  }
  if (plan.writing_stage == VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT) NEED_1_0(fragmentStoresAndAtomics);
  if (plan.meshes())
    NEED_EXT(VK_EXT_mesh_shader, MESH_SHADER_FEATURES_EXT, MeshShaderFeaturesEXT, meshShader);
  if (plan.stages & VK_SHADER_STAGE_TASK_BIT_EXT)
    NEED_IN(3, MESH_SHADER_FEATURES_EXT, MeshShaderFeaturesEXT, taskShader);
  if (plan.traces()) {
    NEED_EXT(VK_KHR_ray_tracing_pipeline, RAY_TRACING_PIPELINE_FEATURES_KHR, RayTracingPipelineFeaturesKHR,
             rayTracingPipeline);
    NEED_EXT(VK_KHR_acceleration_structure, ACCELERATION_STRUCTURE_FEATURES_KHR,
             AccelerationStructureFeaturesKHR, accelerationStructure);
    features.NeedExtension("VK_KHR_deferred_host_operations");
    NeedAddresses(plan, features);
  }
}

void NeedForMaking(const Plan& plan, Features& features) {
  if (plan.inline_modules) NeedMaintenance5(features);
  if (plan.destroy_layout) NeedMaintenance4(plan, features);
  if (plan.libraries) features.NeedExtension("VK_KHR_pipeline_library");
  if (plan.libraries && plan.draws()) {
    NEED_EXT(VK_EXT_graphics_pipeline_library, GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT,
             GraphicsPipelineLibraryFeaturesEXT, graphicsPipelineLibrary);
  }
  if (!plan.identifiers.empty()) {
    NEED_EXT(VK_EXT_shader_module_identifier, SHADER_MODULE_IDENTIFIER_FEATURES_EXT,
             ShaderModuleIdentifierFeaturesEXT, shaderModuleIdentifier);
    NEED(3, PIPELINE_CREATION_CACHE_CONTROL_FEATURES, PipelineCreationCacheControlFeatures,
         pipelineCreationCacheControl);
  }
  if (plan.objects) {
    NEED_EXT(VK_EXT_shader_object, SHADER_OBJECT_FEATURES_EXT, ShaderObjectFeaturesEXT, shaderObject);
  } else if (!plan.binaries.empty()) {
    NEED_EXT(VK_KHR_pipeline_binary, PIPELINE_BINARY_FEATURES_KHR, PipelineBinaryFeaturesKHR,
             pipelineBinaries);
    NeedMaintenance5(features);
  }
}

void NeedForBinding(const Plan& plan, Features& features) {
  if (plan.descriptors != DescriptorStyle::kSets) features.NeedVersion(1, "--descriptors");
  if (plan.pushes_descriptors()) features.NeedExtension("VK_KHR_push_descriptor");
  if (plan.descriptors_in_memory()) NeedAddresses(plan, features);
  if (plan.descriptors == DescriptorStyle::kBuffer) {
    NEED_EXT(VK_EXT_descriptor_buffer, DESCRIPTOR_BUFFER_FEATURES_EXT, DescriptorBufferFeaturesEXT,
             descriptorBuffer);
  }
  if (plan.descriptors == DescriptorStyle::kHeap) {
    NEED_EXT(VK_EXT_descriptor_heap, DESCRIPTOR_HEAP_FEATURES_EXT, DescriptorHeapFeaturesEXT, descriptorHeap);
    NeedMaintenance5(features);
  }
  if (plan.maintenance8)
    NEED_EXT(VK_KHR_maintenance8, MAINTENANCE_8_FEATURES_KHR, Maintenance8FeaturesKHR, maintenance8);
  if (plan.maintenance6) {
    NEED_EXT(VK_KHR_maintenance6, MAINTENANCE_6_FEATURES_KHR, Maintenance6FeaturesKHR, maintenance6);
  }
  if (plan.inline_layout) {
    NEED_EXT(VK_NV_per_stage_descriptor_set, PER_STAGE_DESCRIPTOR_SET_FEATURES_NV,
             PerStageDescriptorSetFeaturesNV, dynamicPipelineLayout);
  }
}

void NeedForCall(const Plan& plan, Features& features) {
  if (plan.base) features.NeedVersion(1, "--base");
  if (plan.call == Call::kIndirect && plan.traces()) {
    NEED_IN(3, RAY_TRACING_PIPELINE_FEATURES_KHR, RayTracingPipelineFeaturesKHR,
            rayTracingPipelineTraceRaysIndirect);
  }
  if (plan.call == Call::kCount || plan.call == Call::kIndexedCount) {
    features.NeedExtension("VK_KHR_draw_indirect_count");
    if (plan.const_features) NEED_IN(2, VULKAN_1_2_FEATURES, Vulkan12Features, drawIndirectCount);
  }
  if (plan.call == Call::kMulti || plan.call == Call::kMultiIndexed) {
    NEED_EXT(VK_EXT_multi_draw, MULTI_DRAW_FEATURES_EXT, MultiDrawFeaturesEXT, multiDraw);
  }
  if (plan.call == Call::kGenerated) {
    NEED_EXT(VK_EXT_device_generated_commands, DEVICE_GENERATED_COMMANDS_FEATURES_EXT,
             DeviceGeneratedCommandsFeaturesEXT, deviceGeneratedCommands);
    if (plan.inline_layout) {
      NEED_IN(3, DEVICE_GENERATED_COMMANDS_FEATURES_EXT, DeviceGeneratedCommandsFeaturesEXT,
              dynamicGeneratedPipelineLayout);
    }
    NeedMaintenance5(features);
    NeedAddresses(plan, features);
  }
  if (plan.by_address) {
    NEED_EXT(VK_KHR_device_address_commands, DEVICE_ADDRESS_COMMANDS_FEATURES_KHR,
             DeviceAddressCommandsFeaturesKHR, deviceAddressCommands);
    NeedAddresses(plan, features);
  }
}

void NeedForRendering(const Plan& plan, Features& features) {
  if (plan.samples > 1) NEED_1_0(sampleRateShading);
  if (plan.dynamic_rendering) NEED(3, DYNAMIC_RENDERING_FEATURES, DynamicRenderingFeatures, dynamicRendering);
  if (plan.views == 0) return;
  NEED(1, MULTIVIEW_FEATURES, MultiviewFeatures, multiview);
  if (plan.stages & VK_SHADER_STAGE_GEOMETRY_BIT)
    NEED(1, MULTIVIEW_FEATURES, MultiviewFeatures, multiviewGeometryShader);
  if (plan.stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) {
    NEED(1, MULTIVIEW_FEATURES, MultiviewFeatures, multiviewTessellationShader);
  }
  if (plan.meshes()) NEED_IN(3, MESH_SHADER_FEATURES_EXT, MeshShaderFeaturesEXT, multiviewMeshShader);
}

void NeedForSubmitting(const Plan& plan, Features& features) {
  if (plan.present) features.NeedExtension("VK_KHR_swapchain");
  if (plan.submit2) NEED(3, SYNCHRONIZATION_2_FEATURES, Synchronization2Features, synchronization2);
  if (plan.waits_on_timeline() || plan.wait_before_signal) {
    NEED_1_2(TIMELINE_SEMAPHORE_FEATURES, TimelineSemaphoreFeatures, timelineSemaphore);
  }
}

void TakeEverything(const Plan& plan, Features& features) {
  features.NeedVersion(3, "--more");
  features.TakeAllOfVulkan10().robustBufferAccess = VK_FALSE;
  TAKE_ALL(VULKAN_1_1_FEATURES, Vulkan11Features);
  TAKE_ALL(VULKAN_1_2_FEATURES, Vulkan12Features);
  TAKE_ALL(VULKAN_1_3_FEATURES, Vulkan13Features).robustImageAccess = VK_FALSE;
  if (features.Offers("VK_KHR_cooperative_matrix")) {
    features.NeedExtension("VK_KHR_cooperative_matrix");
    auto& matrices = TAKE_ALL(COOPERATIVE_MATRIX_FEATURES_KHR, CooperativeMatrixFeaturesKHR);
    if (!plan.robust) matrices.cooperativeMatrixRobustBufferAccess = VK_FALSE;
  }
  if (features.Offers("VK_NV_cooperative_matrix2")) {
    features.NeedExtension("VK_NV_cooperative_matrix2");
    TAKE_ALL(COOPERATIVE_MATRIX_2_FEATURES_NV, CooperativeMatrix2FeaturesNV);
  }
}

void NeedRobustness(const Plan& plan, Features& features) {
  NEED_1_0(robustBufferAccess);
  NEED(3, IMAGE_ROBUSTNESS_FEATURES, ImageRobustnessFeatures, robustImageAccess);
  if (!plan.robust2) return;
  features.NeedExtension("VK_EXT_robustness2");
  TAKE_ALL(ROBUSTNESS_2_FEATURES_EXT, Robustness2FeaturesEXT);
}

}  // namespace

void AddNeeds(const Plan& plan, Features& features) {
  // Some drivers take printf without listing this.
  constexpr const char* kNonSemantic = "VK_KHR_shader_non_semantic_info";
  if (features.Offers(kNonSemantic)) features.NeedExtension(kNonSemantic);
  for (const std::string& extension : plan.enable) {
    if (!features.Offers(extension.c_str())) continue;
    features.NeedExtension(extension.c_str());
    std::printf("enabled: %s\n", extension.c_str());
  }
  if (plan.update_after_bind)
    NEED_1_2(DESCRIPTOR_INDEXING_FEATURES, DescriptorIndexingFeatures,
             descriptorBindingStorageBufferUpdateAfterBind);
  if (plan.more) TakeEverything(plan, features);
  if (plan.robust) NeedRobustness(plan, features);
  NeedForShaders(plan, features);
  NeedForMaking(plan, features);
  NeedForBinding(plan, features);
  NeedForCall(plan, features);
  NeedForRendering(plan, features);
  NeedForSubmitting(plan, features);
}

}  // namespace vkplay
