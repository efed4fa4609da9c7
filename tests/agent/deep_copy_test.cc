#include "agent/layer/variants/deep_copy.h"

#include <gmock/gmock.h>

#include <array>
#include <memory>
#include <vector>

#include "agent/layer/dispatch/chain.h"
#include "lib/base/error.h"

namespace shaderlog::agent {
namespace {

// Following it crashes the test.
template <typename Pointee>
void Spoil(const Pointee*& pointer) {
  pointer = reinterpret_cast<const Pointee*>(uintptr_t{0xBAD0});  // NOLINT(performance-no-int-to-ptr)
}

auto IsRefusedFor(const char* reason) { return testing::ThrowsMessage<Error>(testing::HasSubstr(reason)); }

TEST(DeepCopy, OutlivesTheProgramsStructsAndLeavesOutTheirCode) {
  struct Originals {
    std::string entry = "blur";
    uint32_t value = 7;
    VkSpecializationMapEntry constant{3, 0, sizeof value};
    VkSpecializationInfo specialization{1, &constant, sizeof value, &value};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, 32};
    VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, &subgroups, 0, 4, &value};
    VkPipelineCreationFeedbackCreateInfo feedback{VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO};
  } originals;
  DeepCopy memory;
  const VkComputePipelineCreateInfo& copy =
      memory.Copy(VkComputePipelineCreateInfo{.pNext = &originals.feedback,
                                              .stage = {.pNext = &originals.code,
                                                        .pName = originals.entry.c_str(),
                                                        .pSpecializationInfo = &originals.specialization}});
  originals.entry[0] = 'x';
  originals.value = originals.constant.constantID = originals.subgroups.requiredSubgroupSize = 0;
  originals.specialization = {};

  EXPECT_EQ(copy.pNext, nullptr);
  EXPECT_STREQ(copy.stage.pName, "blur");
  EXPECT_EQ(copy.stage.pSpecializationInfo->pMapEntries[0].constantID, 3);
  EXPECT_EQ(*static_cast<const uint32_t*>(copy.stage.pSpecializationInfo->pData), 7);
  const auto* subgroups = static_cast<const decltype(originals.subgroups)*>(copy.stage.pNext);
  EXPECT_EQ(subgroups->sType, originals.subgroups.sType);
  EXPECT_EQ(subgroups->requiredSubgroupSize, 32);
}

TEST(DeepCopy, SaysWhatItCannotCopy) {
  DeepCopy memory;
  const VkBaseInStructure future{static_cast<VkStructureType>(1999999000)};
  EXPECT_THAT([&] { memory.Copy(VkComputePipelineCreateInfo{.pNext = &future}); },
              IsRefusedFor("type 1999999000, which is newer"));
  const VkPipelineBinaryInfoKHR binaries{VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, nullptr, 1};
  EXPECT_THAT([&] { memory.Copy(VkComputePipelineCreateInfo{.pNext = &binaries}); },
              IsRefusedFor("VkPipelineBinaryInfoKHR can't be copied"));
  const std::vector<char> constants(DeepCopy::kMaxBytes);
  const VkSpecializationInfo large{0, nullptr, constants.size(), constants.data()};
  EXPECT_THAT([&] { memory.Copy(VkComputePipelineCreateInfo{.stage = {.pSpecializationInfo = &large}}); },
              IsRefusedFor("over the limit"));
}

// It starts with a whole pipeline that uses all its state.
class GraphicsCopyTest : public testing::Test {
 protected:
  const VkGraphicsPipelineCreateInfo& Copy(bool library_discards = false) {
    dynamic_state_.dynamicStateCount = static_cast<uint32_t>(dynamic_.size());
    dynamic_state_.pDynamicStates = dynamic_.data();
    return memory_.Copy(info_, GraphicsState(info_, subpasses_, library_discards));
  }

  DeepCopy memory_;
  std::vector<SubpassAttachments> subpasses_;
  std::vector<VkDynamicState> dynamic_;
  std::array<VkPipelineShaderStageCreateInfo, 3> stages_{
      {{.stage = VK_SHADER_STAGE_VERTEX_BIT},
       {.stage = VK_SHADER_STAGE_FRAGMENT_BIT},
       {.stage = VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT}}};
  VkPipelineVertexInputStateCreateInfo input_{};
  VkPipelineInputAssemblyStateCreateInfo assembly_{};
  VkPipelineTessellationStateCreateInfo tessellation_{.patchControlPoints = 4};
  VkViewport viewport_{.width = 640};
  VkRect2D scissor_{.extent = {8, 9}};
  VkPipelineViewportStateCreateInfo view_{
      .viewportCount = 1, .pViewports = &viewport_, .scissorCount = 1, .pScissors = &scissor_};
  VkPipelineRasterizationStateCreateInfo raster_{};
  std::array<VkSampleMask, 2> mask_{1, 2};
  VkPipelineMultisampleStateCreateInfo samples_{.rasterizationSamples = VK_SAMPLE_COUNT_64_BIT,
                                                .pSampleMask = mask_.data()};
  VkPipelineDepthStencilStateCreateInfo depth_{.depthTestEnable = VK_TRUE};
  VkPipelineColorBlendAttachmentState attachment_{.colorWriteMask = 5};
  VkPipelineColorBlendStateCreateInfo blend_{.attachmentCount = 1, .pAttachments = &attachment_};
  VkPipelineDynamicStateCreateInfo dynamic_state_{};
  VkFormat color_ = VK_FORMAT_R8_UNORM;
  VkPipelineRenderingCreateInfo formats_{
      VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0, 1, &color_, VK_FORMAT_D16_UNORM};
  VkGraphicsPipelineCreateInfo info_{{},         &formats_,      0,      3,        stages_.data(), &input_,
                                     &assembly_, &tessellation_, &view_, &raster_, &samples_,      &depth_,
                                     &blend_,    &dynamic_state_};
};

TEST_F(GraphicsCopyTest, KeepsAllTheStateThatIsUsed) {
  const VkGraphicsPipelineCreateInfo& copy = Copy();
  viewport_ = {};
  scissor_ = {};
  mask_ = {};
  attachment_ = {};
  color_ = {};
  EXPECT_TRUE(copy.pVertexInputState && copy.pInputAssemblyState && copy.pRasterizationState);
  EXPECT_EQ(copy.pStages[2].stage, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT);
  EXPECT_EQ(copy.pTessellationState->patchControlPoints, 4);
  EXPECT_EQ(copy.pViewportState->pViewports->width, 640);
  EXPECT_EQ(copy.pViewportState->pScissors->extent.height, 9);
  EXPECT_EQ(copy.pMultisampleState->pSampleMask[1], 2);
  EXPECT_TRUE(copy.pDepthStencilState->depthTestEnable);
  EXPECT_EQ(copy.pColorBlendState->pAttachments->colorWriteMask, 5);
  EXPECT_EQ(*static_cast<const VkPipelineRenderingCreateInfo*>(copy.pNext)->pColorAttachmentFormats,
            VK_FORMAT_R8_UNORM);
}

TEST_F(GraphicsCopyTest, IgnoresWhatIsDynamic) {
  dynamic_ = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT,
              VK_DYNAMIC_STATE_VERTEX_INPUT_EXT, VK_DYNAMIC_STATE_SAMPLE_MASK_EXT,
              VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE};
  raster_.rasterizerDiscardEnable = VK_TRUE;
  Spoil(view_.pViewports);
  Spoil(view_.pScissors);
  Spoil(samples_.pSampleMask);
  Spoil(info_.pVertexInputState);
  const VkGraphicsPipelineCreateInfo& copy = Copy();
  EXPECT_EQ(copy.pViewportState->viewportCount, 1);
  EXPECT_NE(copy.pColorBlendState, nullptr);
  EXPECT_EQ(copy.pDynamicState->dynamicStateCount, 5);
}

TEST_F(GraphicsCopyTest, IgnoresTheStateOfStagesThatItLacks) {
  info_.stageCount = 2;
  stages_[0].stage = VK_SHADER_STAGE_MESH_BIT_EXT;
  Spoil(info_.pTessellationState);
  Spoil(info_.pVertexInputState);
  Spoil(info_.pInputAssemblyState);
  EXPECT_EQ(Copy().pTessellationState, nullptr);
}

TEST_F(GraphicsCopyTest, IgnoresAllThatFollowsADiscard) {
  raster_.rasterizerDiscardEnable = VK_TRUE;
  Spoil(info_.pViewportState);
  Spoil(info_.pMultisampleState);
  Spoil(info_.pDepthStencilState);
  Spoil(info_.pColorBlendState);
  Spoil(formats_.pColorAttachmentFormats);
  EXPECT_TRUE(Copy().pRasterizationState->rasterizerDiscardEnable);
}

TEST_F(GraphicsCopyTest, IgnoresTheStateOfAttachmentsThatItLacks) {
  color_ = formats_.depthAttachmentFormat = VK_FORMAT_UNDEFINED;
  Spoil(info_.pDepthStencilState);
  Spoil(info_.pColorBlendState);
  EXPECT_EQ(Copy().pColorBlendState, nullptr);

  const VkAttachmentReference used{0};
  const VkAttachmentReference unused{VK_ATTACHMENT_UNUSED};
  const std::array<VkSubpassDescription, 2> subpasses{
      {{.colorAttachmentCount = 1, .pColorAttachments = &used, .pDepthStencilAttachment = &unused},
       {.colorAttachmentCount = 1, .pColorAttachments = &unused, .pDepthStencilAttachment = &used}}};
  subpasses_ = AttachmentsOf(VkRenderPassCreateInfo{.subpassCount = 2, .pSubpasses = subpasses.data()});
  info_.renderPass = reinterpret_cast<VkRenderPass>(this);
  Spoil(formats_.pColorAttachmentFormats);
  info_.pColorBlendState = &blend_;
  EXPECT_NE(Copy().pColorBlendState, nullptr);
  info_.subpass = 1;
  info_.pDepthStencilState = &depth_;
  Spoil(info_.pColorBlendState);
  EXPECT_NE(Copy().pDepthStencilState, nullptr);
}

TEST_F(GraphicsCopyTest, ALibraryHasOnlyItsOwnParts) {
  VkGraphicsPipelineLibraryCreateInfoEXT part{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                              &formats_,
                                              VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
  info_.pNext = &part;
  info_.stageCount = 1;
  info_.pStages = &stages_[1];
  formats_.depthAttachmentFormat = VK_FORMAT_UNDEFINED;
  Spoil(formats_.pColorAttachmentFormats);
  Spoil(info_.pVertexInputState);
  Spoil(info_.pInputAssemblyState);
  Spoil(info_.pTessellationState);
  Spoil(info_.pViewportState);
  Spoil(info_.pRasterizationState);
  Spoil(info_.pColorBlendState);
  EXPECT_NE(Copy().pDepthStencilState, nullptr);

  Spoil(info_.pDepthStencilState);
  Spoil(info_.pMultisampleState);
  EXPECT_EQ(Copy(true).pMultisampleState, nullptr);

  part.flags = 0;
  Spoil(info_.pStages);
  EXPECT_EQ(Copy().stageCount, 0);
}

}  // namespace
}  // namespace shaderlog::agent
