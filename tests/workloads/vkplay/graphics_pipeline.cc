#include "tests/workloads/vkplay/pipeline.h"
#include "tests/workloads/vkplay/program.h"

namespace vkplay {
namespace {

// Makes a library for each part of `whole`, and links them.
void LinkLibraries(const Device& device, const Layout& layout, const VkGraphicsPipelineCreateInfo& whole,
                   Program& program) {
  const auto add_library = [&](VkGraphicsPipelineLibraryFlagsEXT flag, std::span<const Shader> shaders) {
    VkGraphicsPipelineLibraryCreateInfoEXT part{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                nullptr, flag};
    VkGraphicsPipelineCreateInfo info = whole;
    info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    Chain(info, part);
    program.libraries.push_back(MakePipeline(device, layout, shaders, info));
  };
  if (!device.plan().meshes()) add_library(VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT, {});
  add_library(VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
              program.shaders.first(program.shaders.size() - 1));
  add_library(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT, program.shaders.last(1));
  add_library(VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT, {});

  const std::vector<VkPipeline> handles(program.libraries.begin(), program.libraries.end());
  const VkPipelineLibraryCreateInfoKHR libraries{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr,
                                                 Count(handles), handles.data()};
  const VkGraphicsPipelineCreateInfo linked{
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, .pNext = &libraries, .layout = whole.layout};
  program.pipeline = MakePipeline(device, layout, {}, linked);
}

}  // namespace

void BuildGraphicsPipeline(const Device& device, const Layout& layout, VkPipelineLayout handle,
                           const Pass& pass, Program& program) {
  const Plan& plan = device.plan();
  const VkViewport viewport = Viewport(plan);
  const VkRect2D scissor = Area(plan);
  const VkPipelineVertexInputStateCreateInfo input{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = Topology(plan)};
  const VkPipelineTessellationStateCreateInfo tessellation{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO, .patchControlPoints = 3};
  const VkPipelineViewportStateCreateInfo view{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, &viewport, 1, &scissor};
  const VkPipelineRasterizationStateCreateInfo raster{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = static_cast<VkSampleCountFlagBits>(plan.samples),
      .sampleShadingEnable = plan.samples > 1,
      .minSampleShading = 1};
  const VkPipelineDepthStencilStateCreateInfo depth{
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
  const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr,
                                                plan.view_mask()};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .pNext = plan.dynamic_rendering ? &rendering : nullptr,
                                          .pVertexInputState = plan.meshes() ? nullptr : &input,
                                          .pInputAssemblyState = plan.meshes() ? nullptr : &assembly,
                                          .pTessellationState = &tessellation,
                                          .pViewportState = &view,
                                          .pRasterizationState = &raster,
                                          .pMultisampleState = &samples,
                                          .pDepthStencilState = &depth,
                                          .layout = handle,
                                          .renderPass = pass.handle()};
  if (plan.libraries) return LinkLibraries(device, layout, info, program);
  program.pipeline = MakePipeline(device, layout, program.shaders, info);
}

}  // namespace vkplay
