#pragma once

#include <optional>

#include "tests/workloads/vkplay/buffer.h"
#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/generated_commands.h"
#include "tests/workloads/vkplay/program.h"

namespace vkplay {

// A program, and the dispatch, draw or trace command that the plan runs it with.
class Launcher {
 public:
  // A recording may hold `count` launches.
  Launcher(const Device& device, const Layout& layout, const Pass& pass, std::span<const Shader> shaders,
           uint32_t count);

  void Bind(VkCommandBuffer commands) const;
  // Records one command, after Bind. `index` is less than the count. `prologue` is for --preprocess.
  void Launch(VkCommandBuffer commands, VkCommandBuffer prologue, uint32_t index) const;

 private:
  void Dispatch(VkCommandBuffer commands) const;
  void Draw(VkCommandBuffer commands) const;
  void DrawMeshes(VkCommandBuffer commands) const;
  void LaunchByAddress(VkCommandBuffer commands) const;
  void Trace(VkCommandBuffer commands) const;

  const Device& device_;
  const Plan& plan_;
  Program program_;
  std::optional<Program> initial_;  // Of the execution set.
  Buffer arguments_;                // For indirect commands, and indices.
  std::optional<GeneratedCommands> generated_;
};

}  // namespace vkplay
