#pragma once

#include <memory>

#include "agent/layer/commands/commands.h"
#include "agent/layer/resources/address_table.h"
#include "agent/layer/resources/descriptor_set.h"

namespace shaderlog::agent {

class BufferObserver {
 public:
  // An object is destroyed when the last copy of its Hold goes. An observer keeps a copy to put that off.
  using Hold = std::shared_ptr<void>;

  virtual ~BufferObserver() = default;

  // `is_copyable` is true for the buffers that have got Resources::added_usage.
  virtual void OnBufferCreated(VkBuffer /*buffer*/, const VkBufferCreateInfo& /*info*/,
                               bool /*is_copyable*/) {}
  virtual void OnBufferBound(VkBuffer /*buffer*/, VkDeviceMemory /*memory*/, VkDeviceSize /*offset*/) {}
  // The program has taken the buffer's address, or made a view of it. Shaders may write through either.
  virtual void OnBufferExposed(VkBuffer /*buffer*/) {}
  // The AddressTable has gained this range, and the program has yet to get its address.
  virtual void OnBufferAddressed(const VkDeviceAddressRangeKHR& /*range*/) {}
  virtual void OnBufferDestroying(VkBuffer /*buffer*/, const Hold& /*hold*/) {}
  virtual void OnMemoryFreeing(VkDeviceMemory /*memory*/, const Hold& /*hold*/) {}
};

// The device's part that follows the program's buffers and descriptor sets, and gives each recording a
// ResourceUsageLog. A device on which no feature needs that has neither the part nor its hooks.
class Resources : public PipelineObserver, public CommandObserver {
 public:
  // For a feature's Install function. The first call installs the part.
  static Resources& Require(Device& device);

  explicit Resources(Device& device) : device_(device) {}

  // These are for Install functions too.
  //
  // By default, only storage buffers and the transfers that overwrite buffers are followed. This adds uniform
  // buffers, images, indirect arguments, and every transfer as an operation.
  void TrackEveryAccess();
  // Adds uniform buffers, and the layout of every set that is bound or pushed.
  void TrackEverySet();
  // Adds transfer usage to each buffer that shaders can write.
  void MakeWritableBuffersCopyable() { added_usage_ |= VK_BUFFER_USAGE_TRANSFER_SRC_BIT; }
  // Lets the same buffers have addresses. The caller must see to it that their memory can too.
  void MakeWritableBuffersAddressable() { added_usage_ |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT; }

  bool tracks_every_access() const { return descriptors_.tracked == Tracked::kImagesToo; }
  VkBufferUsageFlags added_usage() const { return added_usage_; }
  Descriptors& descriptors() { return descriptors_; }
  const Descriptors& descriptors() const { return descriptors_; }
  AddressTable& addresses() { return addresses_; }
  const AddressTable& addresses() const { return addresses_; }

  void OnSetLayoutCreated(VkDescriptorSetLayout layout, const VkDescriptorSetLayoutCreateInfo& info) override;
  void OnSetLayoutDestroying(VkDescriptorSetLayout layout) override;
  void OnPipelineLayoutCreated(VkPipelineLayout layout, const VkPipelineLayoutCreateInfo& info) override;
  void OnPipelineLayoutDestroying(VkPipelineLayout layout) override;
  void OnIndirectArguments(CommandBuffer& commands, const VkDescriptorBufferInfo& range) override;
  void OnIndirectAddress(CommandBuffer& commands, const VkDeviceAddressRangeKHR& range) override;
  void OnUnsupportedCommand(CommandBuffer& commands, std::string_view name) override;

 private:
  Device& device_;
  Descriptors descriptors_;
  AddressTable addresses_;
  VkBufferUsageFlags added_usage_ = 0;
};

// Resources installs these hooks. The last two are from transfer_hooks.cc, and the others from files of their
// own.
Hooks BindingHooks();
Hooks BufferHooks();
Hooks DescriptorHooks();
Hooks OverwriteHooks();
Hooks OtherTransferHooks();

}  // namespace shaderlog::agent
