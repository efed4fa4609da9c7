#include "tests/workloads/vkplay/generated_commands.h"

#include <algorithm>
#include <numeric>

namespace vkplay {
namespace {

constexpr uint32_t kLastGeneratedWord = 0xBEEF;

// What the tokens read.
struct Sequence {
  std::array<uint32_t, 8> members;  // Of the execution set: a pipeline, or a shader for each stage.
  std::array<uint32_t, 64> pushes;
  std::array<uint32_t, 4> arguments;
};

// The second half of the set is `program`.
Owned<VkIndirectExecutionSetEXT> MakeSet(const Device& device, const Layout& layout, const Program& initial,
                                         const Program& program) {
  VkIndirectExecutionSetCreateInfoEXT info{VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_CREATE_INFO_EXT};
  if (program.pipeline) {
    const VkIndirectExecutionSetPipelineInfoEXT pipelines{
        VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_PIPELINE_INFO_EXT, nullptr, initial.pipeline, 2};
    info.type = VK_INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT;
    info.info.pPipelineInfo = &pipelines;
    auto set = VK_CREATE(device, IndirectExecutionSetEXT, info);
    const VkWriteIndirectExecutionSetPipelineEXT write{
        VK_STRUCTURE_TYPE_WRITE_INDIRECT_EXECUTION_SET_PIPELINE_EXT, nullptr, 1, program.pipeline};
    VK_FN(device, vkUpdateIndirectExecutionSetPipelineEXT)(device, set, 1, &write);
    return set;
  }
  const std::vector<VkShaderEXT> first(initial.objects.begin(), initial.objects.end());
  const std::vector<VkIndirectExecutionSetShaderLayoutInfoEXT> sets(
      first.size(), {VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_SHADER_LAYOUT_INFO_EXT, nullptr,
                     Count(layout.sets()), layout.sets().data()});
  VkIndirectExecutionSetShaderInfoEXT objects{
      .sType = VK_STRUCTURE_TYPE_INDIRECT_EXECUTION_SET_SHADER_INFO_EXT,
      .shaderCount = Count(first),
      .pInitialShaders = first.data(),
      .maxShaderCount = 2 * Count(first)};
  if (device.plan().descriptors != DescriptorStyle::kHeap) {
    objects.pSetLayoutInfos = sets.data();
    objects.pushConstantRangeCount = Count(layout.ranges());
    objects.pPushConstantRanges = layout.ranges().data();
  }
  info.type = VK_INDIRECT_EXECUTION_SET_INFO_TYPE_SHADER_OBJECTS_EXT;
  info.info.pShaderInfo = &objects;
  auto set = VK_CREATE(device, IndirectExecutionSetEXT, info);
  for (uint32_t i = 0; i < first.size(); ++i) {
    const VkWriteIndirectExecutionSetShaderEXT write{
        VK_STRUCTURE_TYPE_WRITE_INDIRECT_EXECUTION_SET_SHADER_EXT, nullptr, Count(first) + i,
        program.objects[i]};
    VK_FN(device, vkUpdateIndirectExecutionSetShaderEXT)(device, set, 1, &write);
  }
  return set;
}

Sequence MakeSequence(const Plan& plan, const Layout& layout, uint32_t index) {
  Sequence sequence{.pushes = {index}};
  std::iota(sequence.members.begin(), sequence.members.end(), plan.objects ? Count(plan.shaders) : 1);
  if (plan.push_token)
    sequence.pushes.at(layout.ranges()[0].size / sizeof(uint32_t) - 1) = kLastGeneratedWord;
  if (plan.draws() && !plan.meshes()) {
    sequence.arguments = {3, plan.draw_instances};
  } else {
    std::ranges::copy(plan.groups, sequence.arguments.begin());
  }
  return sequence;
}

}  // namespace

GeneratedCommands::GeneratedCommands(const Device& device, const Layout& layout, const Program& program,
                                     const std::optional<Program>& initial, uint32_t count)
    : device_(device),
      plan_(device.plan()),
      objects_(program.objects.begin(), program.objects.end()),
      objects_info_{VK_STRUCTURE_TYPE_GENERATED_COMMANDS_SHADER_INFO_EXT, nullptr, Count(objects_),
                    objects_.data()},
      pipeline_info_{VK_STRUCTURE_TYPE_GENERATED_COMMANDS_PIPELINE_INFO_EXT, nullptr, program.pipeline},
      sequences_(device, {count * sizeof(Sequence), VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | kAddressed}),
      scratch_(count) {
  if (initial) set_ = MakeSet(device, layout, *initial, program);
  tokens_ = MakeTokens(layout);
  for (uint32_t i = 0; i < count; ++i) sequences_.data<Sequence>()[i] = MakeSequence(plan_, layout, i);

  const VkGeneratedCommandsMemoryRequirementsInfoEXT query{
      VK_STRUCTURE_TYPE_GENERATED_COMMANDS_MEMORY_REQUIREMENTS_INFO_EXT, chain(), set_, tokens_, 1};
  VkMemoryRequirements2 answer{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
  VK_FN(device, vkGetGeneratedCommandsMemoryRequirementsEXT)(device, &query, &answer);
  const VkMemoryRequirements& needs = answer.memoryRequirements;
  if (needs.size == 0) return;
  for (Buffer& scratch : scratch_) {
    scratch = Buffer(device, {needs.size, VK_BUFFER_USAGE_2_PREPROCESS_BUFFER_BIT_EXT | kAddressed,
                              needs.alignment, needs.memoryTypeBits});
  }
}

Owned<VkIndirectCommandsLayoutEXT> GeneratedCommands::MakeTokens(const Layout& layout) const {
  std::vector<VkIndirectCommandsLayoutTokenEXT> tokens;
  const auto add = [&](VkIndirectCommandsTokenTypeEXT type, VkIndirectCommandsTokenDataEXT data,
                       uint32_t at) {
    tokens.push_back({VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_TOKEN_EXT, nullptr, type, data, at});
  };
  const VkIndirectCommandsExecutionSetTokenEXT change{
      plan_.objects ? VK_INDIRECT_EXECUTION_SET_INFO_TYPE_SHADER_OBJECTS_EXT
                    : VK_INDIRECT_EXECUTION_SET_INFO_TYPE_PIPELINES_EXT,
      plan_.stages};
  if (set_) {
    add(VK_INDIRECT_COMMANDS_TOKEN_TYPE_EXECUTION_SET_EXT, {.pExecutionSet = &change},
        offsetof(Sequence, members));
  }
  VkIndirectCommandsPushConstantTokenEXT push{};
  if (plan_.push_token) {
    const bool is_data = plan_.descriptors == DescriptorStyle::kHeap;
    push.updateRange = {is_data ? VkShaderStageFlags{VK_SHADER_STAGE_ALL} : plan_.stages, 0,
                        layout.ranges()[0].size};
    add(is_data ? VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_DATA_EXT
                : VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_EXT,
        {.pPushConstant = &push}, offsetof(Sequence, pushes));
  }
  add(plan_.meshes()  ? VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_MESH_TASKS_EXT
      : plan_.draws() ? VK_INDIRECT_COMMANDS_TOKEN_TYPE_DRAW_EXT
                      : VK_INDIRECT_COMMANDS_TOKEN_TYPE_DISPATCH_EXT,
      {}, offsetof(Sequence, arguments));

  VkIndirectCommandsLayoutCreateInfoEXT info{
      .sType = VK_STRUCTURE_TYPE_INDIRECT_COMMANDS_LAYOUT_CREATE_INFO_EXT,
      .shaderStages = plan_.stages,
      .indirectStride = sizeof(Sequence),
      .tokenCount = Count(tokens),
      .pTokens = tokens.data()};
  if (plan_.preprocess) info.flags = VK_INDIRECT_COMMANDS_LAYOUT_USAGE_EXPLICIT_PREPROCESS_BIT_EXT;
  if (plan_.push_token) layout.NameIn(info, info.pipelineLayout);
  return VK_CREATE(device_, IndirectCommandsLayoutEXT, info);
}

const void* GeneratedCommands::chain() const {
  if (set_) return nullptr;
  return plan_.objects ? static_cast<const void*>(&objects_info_) : &pipeline_info_;
}

void GeneratedCommands::Execute(VkCommandBuffer commands, VkCommandBuffer prologue, uint32_t index) const {
  const VkGeneratedCommandsInfoEXT info{.sType = VK_STRUCTURE_TYPE_GENERATED_COMMANDS_INFO_EXT,
                                        .pNext = chain(),
                                        .shaderStages = plan_.stages,
                                        .indirectExecutionSet = set_,
                                        .indirectCommandsLayout = tokens_,
                                        .indirectAddress = sequences_.address() + index * sizeof(Sequence),
                                        .indirectAddressSize = sizeof(Sequence),
                                        .preprocessAddress = scratch_[index].address(),
                                        .preprocessSize = scratch_[index].bytes(),
                                        .maxSequenceCount = 1};
  if (plan_.preprocess) {
    VK_FN(device_, vkCmdPreprocessGeneratedCommandsEXT)(prologue, &info, commands);
    Barrier(prologue,
            {VK_PIPELINE_STAGE_COMMAND_PREPROCESS_BIT_EXT, VK_ACCESS_COMMAND_PREPROCESS_WRITE_BIT_EXT},
            {VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, VK_ACCESS_INDIRECT_COMMAND_READ_BIT});
  }
  VK_FN(device_, vkCmdExecuteGeneratedCommandsEXT)(commands, plan_.preprocess, &info);
}

}  // namespace vkplay
