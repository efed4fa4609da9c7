#include <algorithm>

#include "tests/workloads/vkplay/files.h"
#include "tests/workloads/vkplay/pipeline.h"
#include "tests/workloads/vkplay/program.h"
#include "tests/workloads/vkplay/stages.h"

namespace vkplay {
namespace {

using Objects = std::vector<Owned<VkShaderEXT>>;

std::vector<VkShaderCreateInfoEXT> Describe(const Plan& plan, const Layout& layout, const StageExtras& extras,
                                            std::span<const Shader> shaders) {
  std::vector<VkShaderCreateInfoEXT> infos;
  for (const Shader& shader : shaders) {
    if (!infos.empty()) infos.back().nextStage = shader.stage;
    VkShaderCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                               .pNext = extras.chain(),
                               .stage = shader.stage,
                               .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                               .codeSize = shader.code_bytes(),
                               .pCode = shader.code.data(),
                               .pName = shader.entry.c_str(),
                               .pSpecializationInfo = extras.specialization()};
    if (plan.objects == Linkage::kLinked && plan.draws()) info.flags |= VK_SHADER_CREATE_LINK_STAGE_BIT_EXT;
    if (!plan.execution_set.empty()) info.flags |= VK_SHADER_CREATE_INDIRECT_BINDABLE_BIT_EXT;
    if (plan.base) info.flags |= VK_SHADER_CREATE_DISPATCH_BASE_BIT_EXT;
    if (shader.stage == VK_SHADER_STAGE_MESH_BIT_EXT && infos.empty())
      info.flags |= VK_SHADER_CREATE_NO_TASK_SHADER_BIT_EXT;
    if (plan.descriptors == DescriptorStyle::kHeap) info.flags |= VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT;
    if (plan.descriptors != DescriptorStyle::kHeap) {
      info.setLayoutCount = Count(layout.sets());
      info.pSetLayouts = layout.sets().data();
      info.pushConstantRangeCount = Count(layout.ranges());
      info.pPushConstantRanges = layout.ranges().data();
    }
    infos.push_back(info);
  }
  return infos;
}

// Empty if the driver finds a binary incompatible. Unlinked shaders are made by a call each.
Objects MakeObjects(const Device& device, std::span<const VkShaderCreateInfoEXT> infos) {
  const uint32_t per_call = device.plan().objects == Linkage::kLinked ? Count(infos) : 1;
  Objects objects;
  for (size_t i = 0; i < infos.size(); i += per_call) {
    std::vector<VkShaderEXT> handles(per_call);
    const VkResult result =
        VK_FN(device, vkCreateShadersEXT)(device, per_call, &infos[i], nullptr, handles.data());
    for (VkShaderEXT handle : handles)
      objects.push_back(Own(device, handle, VK_FN(device, vkDestroyShaderEXT)));
    if (result == VK_INCOMPATIBLE_SHADER_BINARY_EXT && infos[i].codeType == VK_SHADER_CODE_TYPE_BINARY_EXT)
      return {};
    Check(result, "vkCreateShadersEXT");
  }
  return objects;
}

// Binaries must be 16-byte aligned, as `new` leaves them.
static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= 16);

std::vector<Bytes> BinariesOf(const Device& device, const Objects& objects) {
  std::vector<Bytes> binaries;
  for (const Owned<VkShaderEXT>& object : objects) {
    size_t size = 0;
    VK_CHECK(VK_FN(device, vkGetShaderBinaryDataEXT)(device, object, &size, nullptr));
    VK_CHECK(
        VK_FN(device, vkGetShaderBinaryDataEXT)(device, object, &size, binaries.emplace_back(size).data()));
  }
  return binaries;
}

// Falls back to the SPIR-V in `infos` if `binaries` won't do.
Objects MakeFromBinaries(const Device& device, const std::vector<VkShaderCreateInfoEXT>& infos,
                         const std::vector<Bytes>& binaries) {
  Objects objects;
  if (binaries.size() == infos.size()) {
    std::vector<VkShaderCreateInfoEXT> binary_infos = infos;
    for (size_t i = 0; i < infos.size(); ++i) {
      binary_infos[i].codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
      binary_infos[i].codeSize = binaries[i].size();
      binary_infos[i].pCode = binaries[i].data();
    }
    objects = MakeObjects(device, binary_infos);
  }
  ReportSource(objects.empty() ? "spirv" : "binaries");
  if (objects.empty()) return MakeObjects(device, infos);
  return objects;
}

// Without a pipeline, all state is dynamic.
void SetGraphicsState(const Device& device, VkCommandBuffer commands) {
  const Plan& plan = device.plan();
  const VkViewport viewport = Viewport(plan);
  const VkRect2D scissor = Area(plan);
  const auto samples = static_cast<VkSampleCountFlagBits>(plan.samples);
  const VkSampleMask all_samples[] = {~0U, ~0U};
  VK_FN(device, vkCmdSetVertexInputEXT)(commands, 0, nullptr, 0, nullptr);
  vkCmdSetPrimitiveTopology(commands, Topology(plan));
  vkCmdSetPrimitiveRestartEnable(commands, VK_FALSE);
  if (Topology(plan) == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST) {
    VK_FN(device, vkCmdSetPatchControlPointsEXT)(commands, 3);
    VK_FN(device, vkCmdSetTessellationDomainOriginEXT)(commands, VK_TESSELLATION_DOMAIN_ORIGIN_UPPER_LEFT);
  }
  vkCmdSetViewportWithCount(commands, 1, &viewport);
  vkCmdSetScissorWithCount(commands, 1, &scissor);
  vkCmdSetRasterizerDiscardEnable(commands, VK_FALSE);
  vkCmdSetCullMode(commands, VK_CULL_MODE_NONE);
  vkCmdSetFrontFace(commands, VK_FRONT_FACE_COUNTER_CLOCKWISE);
  VK_FN(device, vkCmdSetPolygonModeEXT)(commands, VK_POLYGON_MODE_FILL);
  VK_FN(device, vkCmdSetRasterizationSamplesEXT)(commands, samples);
  VK_FN(device, vkCmdSetSampleMaskEXT)(commands, samples, all_samples);
  VK_FN(device, vkCmdSetAlphaToCoverageEnableEXT)(commands, VK_FALSE);
  vkCmdSetDepthTestEnable(commands, VK_FALSE);
  vkCmdSetDepthWriteEnable(commands, VK_FALSE);
  vkCmdSetDepthBiasEnable(commands, VK_FALSE);
  vkCmdSetStencilTestEnable(commands, VK_FALSE);
}

}  // namespace

void BuildShaderObjects(const Device& device, const Layout& layout, Program& program) {
  const Plan& plan = device.plan();
  const StageExtras extras(plan, layout);
  const std::vector<VkShaderCreateInfoEXT> infos = Describe(plan, layout, extras, program.shaders);
  if (!plan.binaries.empty()) {
    program.objects = MakeFromBinaries(device, infos, ReadBlobs(plan.binaries));
    WriteBlobs(plan.binaries, BinariesOf(device, program.objects));
  } else if (plan.round_trip) {
    const std::vector<Bytes> binaries = BinariesOf(device, MakeObjects(device, infos));
    program.objects = MakeFromBinaries(device, infos, binaries);
  } else {
    program.objects = MakeObjects(device, infos);
  }
  for (size_t i = 0; i < infos.size(); ++i) {
    device.Name(VK_OBJECT_TYPE_SHADER_EXT, program.objects[i], DebugName(plan, program.shaders[i]));
  }
}

void BindShaderObjects(const Device& device, const Program& program, VkCommandBuffer commands) {
  const Plan& plan = device.plan();
  const auto bind = VK_FN(device, vkCmdBindShadersEXT);
  if (plan.draws()) SetGraphicsState(device, commands);
  // Each stage that the device has enabled needs a binding, if only to no shader.
  const VkShaderStageFlagBits vertex = VK_SHADER_STAGE_VERTEX_BIT;
  if (plan.meshes()) bind(commands, 1, &vertex, nullptr);

  std::vector<VkShaderStageFlagBits> stages(program.shaders.size());
  std::ranges::transform(program.shaders, stages.begin(), &Shader::stage);
  const std::vector<VkShaderEXT> handles(program.objects.begin(), program.objects.end());
  bind(commands, Count(stages), stages.data(), handles.data());
}

}  // namespace vkplay
