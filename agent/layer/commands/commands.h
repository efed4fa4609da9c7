#pragma once

#include <unordered_set>

#include "agent/layer/commands/command_buffer.h"

namespace shaderlog::agent {

// The methods of both observers are called on the thread that records, and only while the command buffer has
// a recording.
class BindingObserver {
 public:
  virtual ~BindingObserver() = default;

  // The observer may put another version of the same shaders in its place, if it keeps that alive with the
  // recording.
  virtual void OnBinding(CommandBuffer& commands, Binding& binding) = 0;
};

class CommandObserver {
 public:
  virtual ~CommandObserver() = default;

  // The next dispatch or draw is indirect, and reads at least this range.
  virtual void OnIndirectArguments(CommandBuffer& /*commands*/, const VkDescriptorBufferInfo& /*range*/) {}
  // The same, for arguments that are given by address.
  virtual void OnIndirectAddress(CommandBuffer& /*commands*/, const VkDeviceAddressRangeKHR& /*range*/) {}
  // A command has been recorded that may run shaders, in a way that the layer can't follow. The name lives as
  // long as the device.
  virtual void OnUnsupportedCommand(CommandBuffer& /*commands*/, std::string_view /*name*/) {}
  // A dispatch, draw or ray trace has been recorded.
  virtual void OnWorkRecorded(CommandBuffer& /*commands*/, const Work& /*work*/) {}
  // vkCmdEndRenderPass or its second version has been recorded.
  virtual void OnRenderPassEnded(CommandBuffer& /*commands*/) {}
};

// The device's part for command pools.
struct CommandPools : DeviceObserver {
  using Pool = std::unordered_set<VkCommandBuffer>;

  // Recordings may hold what other parts have lent them, so they go first.
  void OnDestroying() override;

  ObjectMap<VkCommandPool, Pool> pools;
};

void InstallCommands(Device& device);

// InstallCommands installs these, each from a file of its own.
Hooks GeneratedCommandHooks();
Hooks StateCommandHooks();
Hooks WorkCommandHooks();
void InstallGeneratedCommands(Device& device);

}  // namespace shaderlog::agent
