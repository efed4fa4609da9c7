#include "tests/workloads/vkplay/generated_commands.h"

namespace vkplay {

GeneratedCommands::GeneratedCommands(const Device& device, VkPipeline pipeline, uint32_t count)
    : device_(device),
      pipeline_{VK_STRUCTURE_TYPE_GENERATED_COMMANDS_PIPELINE_INFO_EXT, nullptr, pipeline},
      stride_(device.plan().draws() ? sizeof(VkDrawIndirectCommand) : sizeof(VkDispatchIndirectCommand)),
      scratch_(count) {
  const Plan& plan = device.plan();
  const VkIndirectCommandsLayoutTokenEXT token{.sType = VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_TOKEN_EXT,
                                               .type = plan.draws()
                                                           ? VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_EXT
                                                           : VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT};
  const VkIndirectCommandsLayoutCreateInfoEXT layout{
      .sType = VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_CREATE_INFO_EXT,
      .shaderStages = plan.stages,
      .indirectStride = stride_,
      .tokenCount = 1,
      .pTokens = &token};
  layout_ = VK_CREATE(device, IndirectCommandsLayoutEXT, layout);

  const VkGeneratedCommandsMemoryRequirementsInfoEXT query{
      .sType = VK_STRUCTURE_TYPE_GENERATED_COMMANDS_MEMORY_REQUIREMENTS_INFO_EXT,
      .pNext = &pipeline_,
      .indirectCommandsLayout = layout_,
      .maxSequenceCount = 1};
  VkMemoryRequirements2 answer{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
  VK_FN(device, vkGetGeneratedCommandsMemoryRequirementsEXT)(device, &query, &answer);
  const VkMemoryRequirements& needs = answer.memoryRequirements;
  if (needs.size == 0) return;
  for (Buffer& scratch : scratch_) {
    scratch = Buffer(device, {needs.size, VK_BUFFER_USAGE_2_PREPROCESS_BUFFER_BIT_EXT | kAddressed,
                              needs.alignment, needs.memoryTypeBits});
  }
}

void GeneratedCommands::Execute(VkCommandBuffer commands, VkDeviceAddress arguments, uint32_t index) const {
  const VkGeneratedCommandsInfoEXT info{.sType = VK_STRUCTURE_TYPE_GENERATED_COMMANDS_INFO_EXT,
                                        .pNext = &pipeline_,
                                        .shaderStages = device_.plan().stages,
                                        .indirectCommandsLayout = layout_,
                                        .indirectAddress = arguments,
                                        .indirectAddressSize = stride_,
                                        .preprocessAddress = scratch_[index].address(),
                                        .preprocessSize = scratch_[index].bytes(),
                                        .maxSequenceCount = 1};
  VK_FN(device_, vkCmdExecuteGeneratedCommandsEXT)(commands, VK_FALSE, &info);
}

}  // namespace vkplay
