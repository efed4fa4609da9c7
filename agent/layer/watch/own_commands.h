// Command buffers of the layer's own, each recorded for one submit.
#pragma once

#include <map>
#include <vector>

#include "agent/layer/dispatch/driver.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// Keeps command pools for reuse. Thread-safe.
class CommandSupply {
 public:
  explicit CommandSupply(const Driver& driver) : driver_(driver) {}
  CommandSupply(const CommandSupply&) = delete;
  CommandSupply& operator=(const CommandSupply&) = delete;
  ~CommandSupply();

 private:
  friend class OwnCommands;

  struct Pool {
    VkCommandPool handle = VK_NULL_HANDLE;
    std::vector<VkCommandBuffer> buffers;
  };

  const Driver& driver_;
  Mutex mutex_;
  std::multimap<uint32_t, Pool> idle_ GUARDED_BY(mutex_);  // By queue family.
};

// The use of one pool. The GPU must be done with its buffers when this is destroyed.
class OwnCommands {
 public:
  OwnCommands(CommandSupply& supply, uint32_t family);
  OwnCommands(const OwnCommands&) = delete;
  OwnCommands& operator=(const OwnCommands&) = delete;
  ~OwnCommands();

  // A buffer that is ready for commands. Throws if the driver fails.
  VkCommandBuffer Begin();

 private:
  CommandSupply& supply_;
  std::multimap<uint32_t, CommandSupply::Pool>::node_type
      pool_;  // As a node, so that giving it back can't fail.
  size_t used_ = 0;
};

}  // namespace shaderlog::agent
