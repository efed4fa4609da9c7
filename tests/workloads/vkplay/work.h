#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "tests/workloads/vkplay/descriptors.h"
#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/launcher.h"
#include "tests/workloads/vkplay/layout.h"
#include "tests/workloads/vkplay/pass.h"

namespace vkplay {

// The plan's commands, and every object that they need apart from the buffers and the scene.
class Work {
 public:
  // `buffers` must outlive this. `address` is the one to push, if not 0: the scene's, or a buffer's.
  Work(const Device& device, const BufferPair& buffers, VkDeviceAddress address);

  const Pass& pass() const { return pass_; }

  // Records the commands, inside the pass. State is bound once and only the first pushed word changes,
  // so a layer that disturbs state changes the checksum. `prologue` is for --preprocess.
  void Record(VkCommandBuffer commands, VkCommandBuffer prologue, uint32_t frame) const;

  // Each records a barrier after the shaders' writes, if there are any. Not for use inside a render pass.
  void OrderBeforeShaders(VkCommandBuffer commands) const;  // Nothing with --no-barriers.
  void OrderBeforeHost(VkCommandBuffer commands) const;
  // Zeroes binding 1's buffer, with barriers on both sides.
  void ClearTarget(VkCommandBuffer commands) const;
  void ClearImages(VkCommandBuffer commands) const { descriptors_->ClearImages(commands); }
  void UpdateAfterBind() const { descriptors_->UpdateAfterBind(); }

 private:
  // Labels the commands recorded while the result lives, unless `text` is empty.
  Owned<VkCommandBuffer> Label(VkCommandBuffer commands, const std::string& text) const;

  const Device& device_;
  const Plan& plan_;
  const Buffer& target_;
  VkDeviceAddress address_;
  Layout layout_;
  std::unique_ptr<Descriptors> descriptors_;
  Pass pass_;
  std::vector<Shader> reloaded_;
  Launcher launcher_;
  std::optional<Launcher> then_;
  std::deque<Program> spares_;
};

}  // namespace vkplay
