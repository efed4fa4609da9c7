#include "agent/layer/commands/inline_layouts.h"

namespace shaderlog::agent {
namespace {

// The device's part for one command, which has a struct of its own.
template <typename Info>
struct WrappedBind {
  static void Call(VkCommandBuffer handle, const Info* info) {
    Device& device = Device::Of(handle);
    device.part<WrappedBind>().inner(handle, &WithWidenedLayout(device, *info).info());
  }

  void (*inner)(VkCommandBuffer, const Info*) = nullptr;
};

template <typename Info>
void WrapBind(Device& device, std::string_view name, void (*next)(VkCommandBuffer, const Info*)) {
  using Pointer = decltype(next);
  const PFN_vkVoidFunction hook = device.ReplaceHook(
      {name, reinterpret_cast<PFN_vkVoidFunction>(&Boundary<Pointer, WrappedBind<Info>::Call>::Call)});
  device.AddPart<WrappedBind<Info>>().inner = hook != nullptr ? reinterpret_cast<Pointer>(hook) : next;
}

}  // namespace

void InstallInlineLayouts(Device& device) {
  if (!device.driver().traits.has_inline_layouts) return;
#define SHADERLOG_WRAP(name) WrapBind(device, "vk" #name, device.next().name)
  SHADERLOG_WRAP(CmdBindDescriptorSets2);
  SHADERLOG_WRAP(CmdPushDescriptorSet2);
  SHADERLOG_WRAP(CmdPushDescriptorSetWithTemplate2);
  SHADERLOG_WRAP(CmdSetDescriptorBufferOffsets2EXT);
  SHADERLOG_WRAP(CmdBindDescriptorBufferEmbeddedSamplers2EXT);
#undef SHADERLOG_WRAP
}

}  // namespace shaderlog::agent
