#pragma once

#include <array>
#include <memory>

#include "tests/workloads/vkplay/buffer.h"
#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/layout.h"

namespace vkplay {

// The buffers at bindings 0 and 1.
using BufferPair = std::array<Buffer, 2>;

// One way of binding a pair of buffers.
class Descriptors {
 public:
  virtual ~Descriptors() = default;

  // Puts the buffer at index `first`, 0 or 1, at binding 0, and the other one at binding 1.
  virtual void Bind(VkCommandBuffer commands, uint32_t first) const = 0;
  // Gives the images, if there are any, their first contents. Not for use inside a render pass.
  virtual void ClearImages(VkCommandBuffer /*commands*/) const {}
  // Call it between recording and submitting.
  virtual void UpdateAfterBind() const {}
};

// The arguments must outlive the result.
// Sets, written or pushed, with or without a template.
std::unique_ptr<Descriptors> MakeSetDescriptors(const Device& device, const Layout& layout,
                                                const BufferPair& buffers);
// A descriptor buffer or a heap.
std::unique_ptr<Descriptors> MakeMemoryDescriptors(const Device& device, const Layout& layout,
                                                   const BufferPair& buffers);

// The bytes from one descriptor in a heap to the next: enough for any driver's size and alignment.
constexpr uint32_t kHeapStride = 256;

}  // namespace vkplay
