#include "agent/layer/variants/graphics_state.h"

#include <algorithm>

#include "agent/layer/dispatch/chain.h"
#include "agent/layer/pipelines/pipeline_draft.h"

namespace shaderlog::agent {
namespace {

constexpr auto kVertexInput = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
constexpr auto kPreRasterization = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
constexpr auto kFragmentShader = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
constexpr auto kFragmentOutput = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;

template <typename RenderPassInfo>
std::vector<SubpassAttachments> AttachmentsOfAny(const RenderPassInfo& info) {
  const auto is_used = [](const auto& reference) { return reference.attachment != VK_ATTACHMENT_UNUSED; };
  std::vector<SubpassAttachments> subpasses;
  for (const auto& subpass : std::span(info.pSubpasses, info.subpassCount)) {
    subpasses.push_back(
        {std::ranges::any_of(std::span(subpass.pColorAttachments, subpass.colorAttachmentCount), is_used),
         subpass.pDepthStencilAttachment != nullptr && is_used(*subpass.pDepthStencilAttachment)});
  }
  return subpasses;
}

template <typename Pointee>
void KeepIf(bool is_used, Pointee*& pointer) {
  if (!is_used) pointer = nullptr;
}

}  // namespace

std::vector<SubpassAttachments> AttachmentsOf(const VkRenderPassCreateInfo& info) {
  return AttachmentsOfAny(info);
}
std::vector<SubpassAttachments> AttachmentsOf(const VkRenderPassCreateInfo2& info) {
  return AttachmentsOfAny(info);
}

GraphicsState::GraphicsState(const VkGraphicsPipelineCreateInfo& info,
                             std::span<const SubpassAttachments> subpasses, bool library_discards)
    : parts_(PartsOf(info)),
      discards_(library_discards),
      has_render_pass_(info.renderPass != VK_NULL_HANDLE) {
  if (info.pDynamicState != nullptr)
    dynamic_ = {info.pDynamicState->pDynamicStates, info.pDynamicState->dynamicStateCount};
  if (Has(kPreRasterization | kFragmentShader) && info.pStages != nullptr) {
    for (const auto& stage : std::span(info.pStages, info.stageCount)) stages_ |= stage.stage;
  }
  if (Has(kPreRasterization) && !IsDynamic(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE))
    discards_ = info.pRasterizationState != nullptr && info.pRasterizationState->rasterizerDiscardEnable;

  if (has_render_pass_) {
    if (info.subpass < subpasses.size()) attachments_ = subpasses[info.subpass];
  } else if (!Has(kFragmentOutput)) {
    attachments_.depth_stencil = true;  // The formats come later, so the state must be there (VUID 09035).
  } else if (const auto* formats = FindInChain<VkPipelineRenderingCreateInfo>(
                 info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO)) {
    if (!discards_ && formats->pColorAttachmentFormats != nullptr) {
      attachments_.color =
          std::ranges::any_of(std::span(formats->pColorAttachmentFormats, formats->colorAttachmentCount),
                              [](VkFormat format) { return format != VK_FORMAT_UNDEFINED; });
    }
    attachments_.depth_stencil = formats->depthAttachmentFormat != VK_FORMAT_UNDEFINED ||
                                 formats->stencilAttachmentFormat != VK_FORMAT_UNDEFINED;
  }
}

bool GraphicsState::IsDynamic(VkDynamicState state) const { return std::ranges::count(dynamic_, state) != 0; }

bool GraphicsState::HasOutputFormats() const {
  return Has(kFragmentOutput) && !discards_ && !has_render_pass_;
}

void GraphicsState::Prune(VkGraphicsPipelineCreateInfo& info) const {
  const bool has_vertices = Has(kVertexInput) && (stages_ & VK_SHADER_STAGE_MESH_BIT_EXT) == 0;
  if (stages_ == 0) info.stageCount = 0;
  KeepIf(stages_ != 0, info.pStages);
  KeepIf(has_vertices && !IsDynamic(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT), info.pVertexInputState);
  KeepIf(has_vertices, info.pInputAssemblyState);
  KeepIf((stages_ & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) != 0, info.pTessellationState);
  KeepIf(Has(kPreRasterization), info.pRasterizationState);
  KeepIf(Has(kPreRasterization) && !discards_, info.pViewportState);
  KeepIf(Has(kFragmentShader | kFragmentOutput) && !discards_, info.pMultisampleState);
  KeepIf(Has(kFragmentShader) && !discards_ && attachments_.depth_stencil, info.pDepthStencilState);
  KeepIf(Has(kFragmentOutput) && !discards_ && attachments_.color, info.pColorBlendState);
}

void GraphicsState::Prune(VkPipelineViewportStateCreateInfo& state) const {
  KeepIf(!IsDynamic(VK_DYNAMIC_STATE_VIEWPORT) && !IsDynamic(VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT),
         state.pViewports);
  KeepIf(!IsDynamic(VK_DYNAMIC_STATE_SCISSOR) && !IsDynamic(VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT),
         state.pScissors);
}

void GraphicsState::Prune(VkPipelineMultisampleStateCreateInfo& state) const {
  KeepIf(!IsDynamic(VK_DYNAMIC_STATE_SAMPLE_MASK_EXT), state.pSampleMask);
}

void GraphicsState::Prune(VkPipelineDiscardRectangleStateCreateInfoEXT& state) const {
  KeepIf(Has(kPreRasterization) && !IsDynamic(VK_DYNAMIC_STATE_DISCARD_RECTANGLE_EXT),
         state.pDiscardRectangles);
}

void GraphicsState::Prune(VkPipelineRenderingCreateInfo& state) const {
  if (HasOutputFormats()) return;
  state.colorAttachmentCount = 0;
  state.pColorAttachmentFormats = nullptr;
}

void GraphicsState::Prune(VkRenderingAttachmentLocationInfo& state) const {
  KeepIf(HasOutputFormats(), state.pColorAttachmentLocations);
}

}  // namespace shaderlog::agent
