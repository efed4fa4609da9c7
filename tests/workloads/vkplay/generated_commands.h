#pragma once

#include <optional>
#include <vector>

#include "tests/workloads/vkplay/buffer.h"
#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/layout.h"
#include "tests/workloads/vkplay/program.h"

namespace vkplay {

// Device-generated commands at their smallest: each execution is one sequence. That may switch shaders and
// push, and then makes one dispatch or draw.
class GeneratedCommands {
 public:
  // Allows `count` executions at a time. With `initial`, that is to be bound, and each sequence switches to
  // `program` through an execution set. Both must outlive this.
  GeneratedCommands(const Device& device, const Layout& layout, const Program& program,
                    const std::optional<Program>& initial, uint32_t count);

  // `index` is less than the count. With --preprocess, that step is recorded into `prologue`.
  void Execute(VkCommandBuffer commands, VkCommandBuffer prologue, uint32_t index) const;

 private:
  Owned<VkIndirectCommandsLayoutEXT> MakeTokens(const Layout& layout) const;
  // Names the shaders, unless the execution set does.
  const void* chain() const;

  const Device& device_;
  const Plan& plan_;
  std::vector<VkShaderEXT> objects_;
  VkGeneratedCommandsShaderInfoEXT objects_info_;
  VkGeneratedCommandsPipelineInfoEXT pipeline_info_;
  Owned<VkIndirectExecutionSetEXT> set_;
  Owned<VkIndirectCommandsLayoutEXT> tokens_;
  Buffer sequences_;
  std::vector<Buffer> scratch_;
};

}  // namespace vkplay
