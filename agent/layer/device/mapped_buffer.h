#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "agent/layer/dispatch/driver.h"

namespace shaderlog::agent {

// Coherent memory of the layer's own, which the host reaches by pointer and shaders by address. Factories
// throw.
class MappedBuffer {
 public:
  // For shaders or copies to write, and the host to read.
  static std::unique_ptr<MappedBuffer> ForReadback(const Driver& driver, size_t bytes);
  // For the host to write and shaders to read. Reading it back may be very slow.
  static std::unique_ptr<MappedBuffer> ForUpload(const Driver& driver, size_t bytes);
  // Over memory that the caller has, and that must outlive it.
  static std::unique_ptr<MappedBuffer> Import(const Driver& driver, std::span<char> memory);

  MappedBuffer(const MappedBuffer&) = delete;
  MappedBuffer& operator=(const MappedBuffer&) = delete;
  ~MappedBuffer();

  VkBuffer handle() const { return buffer_; }
  void* data() const { return data_; }
  uint64_t address() const { return address_; }

 private:
  MappedBuffer(const Driver& driver, size_t bytes, const void* create_chain);
  static std::unique_ptr<MappedBuffer> Allocate(const Driver& driver, size_t bytes,
                                                VkMemoryPropertyFlags preferred);
  void Back(uint32_t allowed_types, VkMemoryPropertyFlags preferred, const void* allocate_chain);

  const Driver& driver_;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkMemoryRequirements needs_{};
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  void* data_ = nullptr;
  uint64_t address_ = 0;
};

}  // namespace shaderlog::agent
