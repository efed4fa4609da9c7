#pragma once

#include <span>
#include <vector>

#include "tests/workloads/vkplay/buffer.h"
#include "tests/workloads/vkplay/device.h"

namespace vkplay {

// Something to trace rays at. Looking along +z from z = 0, there is a triangle that is not opaque at x = 0,
// with hit group 0, and a box at x = 4, with hit group 1.
class Scene {
 public:
  // Builds it on `queue`, and waits.
  Scene(const Device& device, Queue& queue);

  VkDeviceAddress address() const { return address_; }

 private:
  // Returns the address of a copy that lives as long as the scene.
  VkDeviceAddress Upload(std::span<const std::byte> bytes);
  // Records the build of one structure, and returns its address.
  VkDeviceAddress Build(VkCommandBuffer commands, VkGeometryTypeKHR type,
                        const VkAccelerationStructureGeometryDataKHR& data, uint32_t primitives);

  const Device& device_;
  std::vector<Buffer> buffers_;
  std::vector<Owned<VkAccelerationStructureKHR>> structures_;
  VkDeviceAddress address_ = 0;
};

}  // namespace vkplay
