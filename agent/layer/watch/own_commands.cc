#include "agent/layer/watch/own_commands.h"

namespace shaderlog::agent {

CommandSupply::~CommandSupply() {
  for (const auto& [family, pool] : idle_)
    driver_.next.DestroyCommandPool(driver_.device, pool.handle, nullptr);
}

OwnCommands::OwnCommands(CommandSupply& supply, uint32_t family) : supply_(supply) {
  const Driver& driver = supply.driver_;
  const MutexLock lock(supply.mutex_);
  if (!supply.idle_.contains(family)) {
    const VkCommandPoolCreateInfo info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                       VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    CommandSupply::Pool pool;
    Check(driver.next.CreateCommandPool(driver.device, &info, nullptr, &pool.handle),
          "create a command pool");
    supply.idle_.emplace(family, std::move(pool));
  }
  pool_ = supply.idle_.extract(family);
}

OwnCommands::~OwnCommands() {
  const MutexLock lock(supply_.mutex_);
  supply_.idle_.insert(std::move(pool_));
}

VkCommandBuffer OwnCommands::Begin() {
  const Driver& driver = supply_.driver_;
  auto& [handle, buffers] = pool_.mapped();
  if (used_ == buffers.size()) {
    const VkCommandBufferAllocateInfo allocation{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                                 handle, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer fresh = VK_NULL_HANDLE;
    Check(driver.next.AllocateCommandBuffers(driver.device, &allocation, &fresh),
          "allocate a command buffer");
    Check(driver.set_loader_data(driver.device, fresh), "adopt a command buffer");
    buffers.push_back(fresh);
  }
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                       VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  Check(driver.next.BeginCommandBuffer(buffers[used_], &begin), "record a snapshot");
  ++used_;
  return buffers[used_ - 1];
}

}  // namespace shaderlog::agent
