#pragma once

#include <vector>

#include "tests/workloads/vkplay/buffer.h"
#include "tests/workloads/vkplay/device.h"

namespace vkplay {

// Device-generated commands at their smallest: one sequence of one dispatch or draw.
class GeneratedCommands {
 public:
  // Allows `count` executions at a time, each with `pipeline` bound.
  GeneratedCommands(const Device& device, VkPipeline pipeline, uint32_t count);

  // `arguments` points at what an indirect dispatch or draw would read. `index` is less than the count.
  void Execute(VkCommandBuffer commands, VkDeviceAddress arguments, uint32_t index) const;

 private:
  const Device& device_;
  VkGeneratedCommandsPipelineInfoEXT pipeline_;
  uint32_t stride_;
  Owned<VkIndirectCommandsLayoutEXT> layout_;
  std::vector<Buffer> scratch_;
};

}  // namespace vkplay
