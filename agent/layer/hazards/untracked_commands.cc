// Every other command that the registry says names buffer memory or synchronizes. Each leaves its name in its
// recording, and that becomes a notice when it is submitted.
#include "agent/layer/hazards/checker.h"
#include "agent/layer/resources/usage_log.h"

namespace shaderlog::agent {
namespace {

template <typename Pointer>
struct UntrackedCommand;

template <typename... Args>
struct UntrackedCommand<void (*)(VkCommandBuffer, Args...)> {
  template <auto kNext, const std::string_view& kName>
  static void Record(VkCommandBuffer handle, Args... args) {
    const CommandBuffer& commands = CommandBuffer::Of(handle);
    (commands.next().*kNext)(handle, args...);
    UsageRecorder(commands).Add(ResourceUsageLog::Untracked{kName});
  }
};

}  // namespace

Hooks UntrackedCommandHooks(const Device& device) {
  Hooks hooks;
#define SHADERLOG_MEMORY_COMMAND(name)                    \
  static constexpr std::string_view k##name = "vk" #name; \
  hooks.push_back(                                        \
      SHADERLOG_HOOK_AS(name, &UntrackedCommand<PFN_vk##name>::Record<&DeviceFunctions::name, k##name>));
#include "vulkan_tables/memory_commands.inc"
#undef SHADERLOG_MEMORY_COMMAND
  // Resetting an event orders no access.
  std::erase_if(hooks, [&](const Hook& hook) {
    return device.FindHook(hook.name) != nullptr || hook.name.starts_with("vkCmdResetEvent");
  });
  return hooks;
}

}  // namespace shaderlog::agent
