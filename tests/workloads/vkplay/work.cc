#include "tests/workloads/vkplay/work.h"

namespace vkplay {

Work::Work(const Device& device, const BufferPair& buffers, VkDeviceAddress address)
    : device_(device),
      plan_(device.plan()),
      target_(buffers[1]),
      address_(address),
      layout_(device),
      descriptors_(plan_.descriptors_in_memory() ? MakeMemoryDescriptors(device, layout_, buffers)
                                                 : MakeSetDescriptors(device, layout_, buffers)),
      pass_(device),
      reloaded_(plan_.reload ? LoadShaders(plan_.files, plan_.entries, plan_.draws())
                             : std::vector<Shader>()),
      launcher_(device, layout_, pass_, plan_.reload ? reloaded_ : plan_.shaders, plan_.commands) {
  if (!plan_.then.empty()) then_.emplace(device, layout_, pass_, plan_.then_shaders, 1);
  for (uint32_t i = 0; i < plan_.spares; ++i)
    spares_.push_back(MakeProgram(device, layout_, pass_, plan_.shaders));
}

void Work::Record(VkCommandBuffer commands, VkCommandBuffer prologue, uint32_t frame) const {
  const auto label = Label(commands, plan_.label);
  launcher_.Bind(commands);
  layout_.PushAll(commands, frame, address_);
  for (uint32_t i = 0; i < plan_.commands; ++i) {
    if (i == 0 || plan_.ping_pong) descriptors_->Bind(commands, i % 2);
    layout_.PushCommand(commands, i);
    if (i > 0 && !plan_.draws()) OrderBeforeShaders(commands);
    const auto inner_label = Label(commands, i % 2 == 1 ? plan_.inner_label : "");
    launcher_.Launch(commands, prologue, i);
  }
  if (!then_) return;
  if (!plan_.draws()) OrderBeforeShaders(commands);
  then_->Bind(commands);
  then_->Launch(commands, prologue, 0);
}

void Work::OrderBeforeShaders(VkCommandBuffer commands) const {
  if (plan_.writing_stage == 0 || plan_.no_barriers) return;
  Barrier(commands, {plan_.writing_stage, VK_ACCESS_SHADER_WRITE_BIT},
          {plan_.writing_stage, VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT});
}

void Work::OrderBeforeHost(VkCommandBuffer commands) const {
  if (plan_.writing_stage == 0) return;
  Barrier(commands, {plan_.writing_stage, VK_ACCESS_SHADER_WRITE_BIT},
          {VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT});
}

void Work::ClearTarget(VkCommandBuffer commands) const {
  constexpr Access kFill{VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT};
  Barrier(commands, {plan_.writing_stage, VK_ACCESS_SHADER_WRITE_BIT}, kFill);
  vkCmdFillBuffer(commands, target_, 0, VK_WHOLE_SIZE, 0);
  Barrier(commands, kFill,
          {plan_.writing_stage | VK_PIPELINE_STAGE_HOST_BIT,
           VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT});
}

Owned<VkCommandBuffer> Work::Label(VkCommandBuffer commands, const std::string& text) const {
  if (text.empty()) return {};
  const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, text.c_str()};
  VK_FN(device_.instance(), vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
  return {commands, VK_FN(device_.instance(), vkCmdEndDebugUtilsLabelEXT)};
}

}  // namespace vkplay
