#pragma once

#include <span>

#include "agent/layer/device/staging_pool.h"
#include "agent/layer/dispatch/driver.h"

namespace shaderlog::agent {

// The layer's own compute pipelines. They reach memory only by address, so they disturb no descriptor.
class Reducer {
 public:
  // Throws if the driver fails.
  explicit Reducer(const Driver& driver);
  Reducer(const Reducer&) = delete;
  Reducer& operator=(const Reducer&) = delete;
  ~Reducer();

  // Records the taking and the carrying out of a StepQueue's next step. That waits for all earlier commands,
  // and all later ones wait for it. It replaces the compute pipeline and the first push constants.
  void Record(VkCommandBuffer commands, const StagingPool::Piece& current) const;

 private:
  struct Unmade {};
  Reducer(const Driver& driver, Unmade) : driver_(driver) {}
  VkPipeline MakePipeline(std::span<const uint32_t> code) const;

  const Driver& driver_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline take_step_ = VK_NULL_HANDLE;
  VkPipeline reduce_ = VK_NULL_HANDLE;
};

}  // namespace shaderlog::agent
