// The specification has a driver ignore the state that a graphics pipeline doesn't use, and programs leave
// garbage in the pointers to it. This tells which those are.
#pragma once

#include <vulkan/vulkan_core.h>

#include <span>
#include <vector>

namespace shaderlog::agent {

// The kinds of attachment that a subpass has.
struct SubpassAttachments {
  bool color = false;
  bool depth_stencil = false;
};

std::vector<SubpassAttachments> AttachmentsOf(const VkRenderPassCreateInfo& info);
std::vector<SubpassAttachments> AttachmentsOf(const VkRenderPassCreateInfo2& info);

// Which of a graphics pipeline's state is in use. It lives no longer than the create info.
class GraphicsState {
 public:
  // `subpasses` are those of its render pass, if any. `library_discards` is the discards() of any library
  // that it links.
  GraphicsState(const VkGraphicsPipelineCreateInfo& info, std::span<const SubpassAttachments> subpasses,
                bool library_discards);

  // Whether nothing is ever rasterized.
  bool discards() const { return discards_; }

  // Each takes a shallow copy of one of the program's structs, and nulls the pointers that are ignored.
  void Prune(VkGraphicsPipelineCreateInfo& info) const;
  void Prune(VkPipelineViewportStateCreateInfo& state) const;
  void Prune(VkPipelineMultisampleStateCreateInfo& state) const;
  void Prune(VkPipelineDiscardRectangleStateCreateInfoEXT& state) const;
  void Prune(VkPipelineRenderingCreateInfo& state) const;
  void Prune(VkRenderingAttachmentLocationInfo& state) const;

 private:
  bool IsDynamic(VkDynamicState state) const;
  bool Has(VkGraphicsPipelineLibraryFlagsEXT parts) const { return (parts_ & parts) != 0; }
  bool HasOutputFormats() const;

  std::span<const VkDynamicState> dynamic_;
  VkGraphicsPipelineLibraryFlagsEXT parts_ = 0;  // Those that this create info itself describes.
  VkShaderStageFlags stages_ = 0;
  bool discards_ = false;
  bool has_render_pass_ = false;
  SubpassAttachments attachments_;
};

}  // namespace shaderlog::agent
