#include "agent/layer/submit/completion_fence.h"

#include <atomic>

namespace shaderlog::agent {

class CompletionFencePool::PooledFence : public Fence {
 public:
  explicit PooledFence(std::shared_ptr<CompletionFencePool> pool)
      : pool_(std::move(pool)), handle_(pool_->TakeFence()) {}
  ~PooledFence() override {
    const MutexLock lock(pool_->mutex_);
    if (state_ == State::kFinished) pool_->signalled_fences_.push_back(handle_);
  }

  VkFence handle() const { return handle_; }
  void NoteDeviceLost() { state_ = State::kDeviceLost; }

  State Wait(std::chrono::nanoseconds timeout) const override {
    if (state_ != State::kPending) return state_;
    const Driver& driver = pool_->driver_;
    const VkResult result = driver.next.WaitForFences(driver.device, 1, &handle_, VK_TRUE, timeout.count());
    if (result == VK_SUCCESS) state_ = State::kFinished;
    if (result == VK_ERROR_DEVICE_LOST) state_ = State::kDeviceLost;
    return state_;
  }

 private:
  const std::shared_ptr<CompletionFencePool> pool_;
  VkFence handle_;
  mutable std::atomic<State> state_ = State::kPending;
};

CompletionFencePool::~CompletionFencePool() {
  for (VkFence fence : all_fences_) driver_.next.DestroyFence(driver_.device, fence, nullptr);
  for (const auto& [family, barrier] : barriers_)
    driver_.next.DestroyCommandPool(driver_.device, barrier.pool, nullptr);
}

std::shared_ptr<const Fence> CompletionFencePool::Submit(VkQueue queue, uint32_t family, bool with_barrier) {
  auto fence = std::make_shared<PooledFence>(shared_from_this());
  VkCommandBuffer barrier = with_barrier ? BarrierFor(family) : VK_NULL_HANDLE;
  const VkSubmitInfo batch{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &barrier};
  const VkResult result = driver_.next.QueueSubmit(queue, with_barrier ? 1 : 0, &batch, fence->handle());
  if (result == VK_ERROR_DEVICE_LOST) {
    fence->NoteDeviceLost();
  } else {
    Check(result, "submit a fence");
  }
  return fence;
}

VkFence CompletionFencePool::TakeFence() {
  const MutexLock lock(mutex_);
  VkFence fence = VK_NULL_HANDLE;
  if (signalled_fences_.empty()) {
    const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    Check(driver_.next.CreateFence(driver_.device, &info, nullptr, &fence), "create a fence");
    all_fences_.push_back(fence);
    signalled_fences_.reserve(all_fences_.capacity());  // So that giving one back can't fail.
  } else {
    fence = signalled_fences_.back();
    signalled_fences_.pop_back();
    Check(driver_.next.ResetFences(driver_.device, 1, &fence), "reset a fence");
  }
  return fence;
}

VkCommandBuffer CompletionFencePool::BarrierFor(uint32_t family) {
  const MutexLock lock(mutex_);
  Barrier& barrier = barriers_[family];
  if (barrier.commands != VK_NULL_HANDLE) return barrier.commands;

  const DeviceFunctions& next = driver_.next;
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = family};
  Check(next.CreateCommandPool(driver_.device, &pool, nullptr, &barrier.pool), "create a command pool");
  const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                               barrier.pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  Check(next.AllocateCommandBuffers(driver_.device, &allocation, &commands), "allocate a command buffer");
  Check(driver_.set_loader_data(driver_.device, commands), "adopt a command buffer");

  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  Check(next.BeginCommandBuffer(commands, &begin), "record a barrier");
  next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                          &to_host, 0, nullptr, 0, nullptr);
  Check(next.EndCommandBuffer(commands), "record a barrier");
  barrier.commands = commands;
  return commands;
}

}  // namespace shaderlog::agent
