#include "agent/layer/pipelines/pipeline_draft.h"

#include <algorithm>

#include "agent/layer/pipelines/creation_observer.h"

namespace shaderlog::agent {
namespace {

template <typename Info>
PipelineRequest DescribeAny(const Info& info, const VkPipelineLibraryCreateInfoKHR* libraries) {
  uint64_t flags = info.flags;
  const auto* wider = FindInChain<VkPipelineCreateFlags2CreateInfoKHR>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
  if (wider != nullptr) flags = wider->flags;
  PipelineRequest request{
      .layout = info.layout,
      .uses_heaps = (flags & VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT) != 0,
      .is_bindable_by_gpu = (flags & VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT) != 0,
      .is_bindable_by_unsupported_commands = (flags & VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_NV) != 0,
      .is_library = (flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0,
      .yields_binaries = (flags & VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR) != 0,
      .stops_the_batch = (flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0,
      .chain = info.pNext};
  if (libraries != nullptr) request.libraries = {libraries->pLibraries, libraries->libraryCount};
  return request;
}

PipelineRequest DescribeGraphics(const VkGraphicsPipelineCreateInfo& info) {
  return DescribeAny(info, FindInChain<VkPipelineLibraryCreateInfoKHR>(
                               info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR));
}

bool HasViews(const Device& device, const VkGraphicsPipelineCreateInfo& info) {
  if (info.renderPass != VK_NULL_HANDLE)
    return device.part<Pipelines>().multiview_passes.Find(info.renderPass) != nullptr;
  const auto* rendering = FindInChain<VkPipelineRenderingCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
  return rendering != nullptr && rendering->viewMask != 0;
}

// Pointers to state that a pipeline doesn't use may be garbage, so this follows only those that it must have.
bool ShadesEverySample(const VkGraphicsPipelineCreateInfo& info, VkGraphicsPipelineLibraryFlagsEXT parts) {
  const bool has_fragment_stage =
      std::ranges::count(std::span(info.pStages, info.stageCount), VK_SHADER_STAGE_FRAGMENT_BIT,
                         &VkPipelineShaderStageCreateInfo::stage) != 0;
  const bool discards = (parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT) != 0 &&
                        info.pRasterizationState != nullptr &&
                        info.pRasterizationState->rasterizerDiscardEnable;
  if (!has_fragment_stage || discards || info.pMultisampleState == nullptr) return false;
  return info.pMultisampleState->sampleShadingEnable && info.pMultisampleState->minSampleShading >= 1;
}

// Whether the fragment stage gets a PrimitiveId that no shader has to write (VUIDs 00740 and 06264). A
// library that has no vertex stage may yet be linked to any.
bool NumbersItsPrimitives(std::span<const VkPipelineShaderStageCreateInfo> stages) {
  const auto has = [&](VkShaderStageFlagBits stage) {
    return std::ranges::count(stages, stage, &VkPipelineShaderStageCreateInfo::stage) != 0;
  };
  return has(VK_SHADER_STAGE_VERTEX_BIT) && !has(VK_SHADER_STAGE_GEOMETRY_BIT);
}

std::shared_ptr<ShaderModule> ModuleOf(Device& device, const VkPipelineShaderStageCreateInfo& stage) {
  if (stage.module != VK_NULL_HANDLE) return device.part<Pipelines>().modules.Find(stage.module);
  const auto* in_place =
      FindInChain<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  if (in_place == nullptr) return nullptr;
  auto module = std::make_shared<ShaderModule>(in_place->pCode, in_place->codeSize);
  const auto* name = FindInChain<VkDebugUtilsObjectNameInfoEXT>(
      stage.pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
  if (name != nullptr && name->pObjectName != nullptr)
    module->Name(name->pObjectName, device.capture().shaders());
  return module;
}

Linkage LinkageOf(const PipelineRequest& request) {
  if (request.is_bindable_by_unsupported_commands) return Linkage::kUnsupported;
  const bool is_open = request.is_library || !request.libraries.empty() || request.is_bindable_by_gpu;
  return is_open ? Linkage::kOpen : Linkage::kComplete;
}

}  // namespace

PipelineRequest Describe(const Device&, const VkComputePipelineCreateInfo& info) {
  PipelineRequest request = DescribeAny(info, nullptr);
  request.stages = {&info.stage, 1};
  return request;
}

VkGraphicsPipelineLibraryFlagsEXT PartsOf(const VkGraphicsPipelineCreateInfo& info) {
  const auto* subset = FindInChain<VkGraphicsPipelineLibraryCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
  if (subset != nullptr) return subset->flags;
  const PipelineRequest request = DescribeGraphics(info);
  return !request.is_library && request.libraries.empty() ? ~VkGraphicsPipelineLibraryFlagsEXT{0} : 0;
}

PipelineRequest Describe(const Device& device, const VkGraphicsPipelineCreateInfo& info) {
  PipelineRequest request = DescribeGraphics(info);
  constexpr VkGraphicsPipelineLibraryFlagsEXT kShaderParts =
      VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
      VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
  const VkGraphicsPipelineLibraryFlagsEXT parts = PartsOf(info);
  if ((parts & kShaderParts) == 0 || info.pStages == nullptr) return request;

  request.stages = {info.pStages, info.stageCount};
  request.multiview = device.driver().traits.multiview && HasViews(device, info);
  request.per_sample = device.driver().traits.sample_shading && ShadesEverySample(info, parts);
  request.primitive_id = device.driver().traits.geometry_shaders && NumbersItsPrimitives(request.stages);
  return request;
}

PipelineRequest Describe(const Device&, const VkRayTracingPipelineCreateInfoKHR& info) {
  PipelineRequest request = DescribeAny(info, info.pLibraryInfo);
  request.stages = {info.pStages, info.stageCount};
  return request;
}

bool LacksCode(const PipelineRequest& request) {
  return std::ranges::any_of(request.stages, [](const VkPipelineShaderStageCreateInfo& stage) {
    const auto* identifier = FindInChain<VkPipelineShaderStageModuleIdentifierCreateInfoEXT>(
        stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    return identifier != nullptr && identifier->identifierSize != 0;
  });
}

PipelineDraft::PipelineDraft(Device& device, PipelineInfo info, const PipelineRequest& request)
    : device_(device), request_(request) {
  std::vector<StageRequest> shaders;
  for (const VkPipelineShaderStageCreateInfo& stage : request.stages) {
    shaders.push_back({ModuleOf(device, stage), stage.pName, stage.stage, stage.pSpecializationInfo,
                       stage.pNext, request.multiview, request.per_sample, request.primitive_id,
                       request.chain});
  }
  const Pipelines& pipelines = device.part<Pipelines>();
  const PushLayout* layout =
      request.uses_heaps ? &pipelines.push_layouts.push_data() : pipelines.layouts.Find(request.layout).get();
  Creation creation;
  // A library with no shaders needs no layout.
  if (layout != nullptr) creation.stages = RegisterStages(device, shaders, *layout, LinkageOf(request));
  device.Notify(&CreationObserver::OnPipelineRequested, info, request, creation);
  attachment_ = std::move(creation.attachment);
  rewritten_ = RewriteOrGiveUp(device, creation.stages);
  if (!rewritten_.needs.needs_slot()) return;

  stages_.assign(request.stages.begin(), request.stages.end());
  try {
    for (size_t i = 0; i < stages_.size(); ++i) {
      if (!rewritten_.code[i].empty()) Substitute(stages_[i], rewritten_.code[i]);
    }
  } catch (const Error& error) {
    Revert(error.what());
  }
}

PipelineDraft::~PipelineDraft() {
  for (VkShaderModule module : modules_)
    device_.next().DestroyShaderModule(device_.driver().device, module, nullptr);
}

void PipelineDraft::Substitute(VkPipelineShaderStageCreateInfo& stage, const std::vector<uint32_t>& code) {
  VkShaderModuleCreateInfo separate{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
  VkShaderModuleCreateInfo& info =
      stage.module != VK_NULL_HANDLE
          ? separate
          : *chains_.emplace_back(stage.pNext).Edit<VkShaderModuleCreateInfo>(separate.sType);
  info.codeSize = code.size() * sizeof(uint32_t);
  info.pCode = code.data();
  if (stage.module == VK_NULL_HANDLE) return;
  Check(device_.next().CreateShaderModule(device_.driver().device, &info, nullptr, &stage.module),
        "accept the rewritten module");
  modules_.push_back(stage.module);
}

void PipelineDraft::Revert(std::string_view reason) {
  if (stages_.empty()) return;
  stages_.clear();
  rewritten_.needs = GiveUpOn(device_, rewritten_.needs, reason);
}

std::shared_ptr<ShaderSet> PipelineDraft::MakeShaderSet(VkPipeline pipeline) const {
  ShaderSetNeeds needs = rewritten_.needs;
  for (VkPipeline library : request_.libraries) {
    if (const auto shaders = device_.part<Pipelines>().pipelines.Find(library))
      needs.Include(shaders->needs());
  }
  IncludeBinaries(device_, request_.chain, needs);
  needs.objects = {{VK_OBJECT_TYPE_PIPELINE, reinterpret_cast<uint64_t>(pipeline)}};
  return std::make_shared<ShaderSet>(std::move(needs), attachment_);
}

}  // namespace shaderlog::agent
