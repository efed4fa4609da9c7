#include "tests/workloads/vksteps/transfers.h"

#include "tests/workloads/vkplay/files.h"

namespace vkplay {
namespace {

constexpr VkImageSubresourceLayers kOnlyLayer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
constexpr VkImageLayout kLayout = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkQueryResultFlags kWholeResults = VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT;

}  // namespace

bool TransferByHandle(Props& props, VkCommandBuffer commands, const std::string& step, const Words& words) {
  const VkBufferImageCopy texel{.imageSubresource = kOnlyLayer, .imageExtent = {1, 1, 1}};
  const auto range = [&](size_t index) { return props.Range(words.at(index)); };
  if (step == "fill") {
    vkCmdFillBuffer(commands, range(0).buffer, range(0).offset, range(0).range, 0);
  } else if (step == "update") {
    vkCmdUpdateBuffer(commands, range(0).buffer, range(0).offset, range(0).range, Bytes(kBufferBytes).data());
  } else if (step == "copy") {
    const VkBufferCopy region{range(0).offset, range(1).offset, range(0).range};
    vkCmdCopyBuffer(commands, range(0).buffer, range(1).buffer, 1, &region);
  } else if (step == "upload") {
    vkCmdCopyBufferToImage(commands, range(0).buffer, props.MakeImage(commands), kLayout, 1, &texel);
  } else if (step == "download") {
    vkCmdCopyImageToBuffer(commands, props.MakeImage(commands), kLayout, range(0).buffer, 1, &texel);
  } else if (step == "query") {
    vkCmdCopyQueryPoolResults(commands, props.MakeTimestamp(commands), 0, 1, range(0).buffer, range(0).offset,
                              sizeof(uint64_t), kWholeResults);
  } else if (step == "vertices") {
    const VkDescriptorBufferInfo bound = range(0);
    vkCmdBindVertexBuffers(commands, 0, 1, &bound.buffer, &bound.offset);
  } else {
    return false;
  }
  return true;
}

bool TransferByAddress(Props& props, VkCommandBuffer commands, const std::string& step, const Words& words) {
  VkDevice device = props.device();
  const auto range = [&](size_t index) { return props.Addresses(words.at(index)); };
  const auto strided = [&] { return VkStridedDeviceAddressRangeKHR{range(0).address, range(0).size, 8}; };
  if (step == "fill") {
    const VkDeviceAddressRangeKHR target = range(0);
    VK_FN(device, vkCmdFillMemoryKHR)(commands, &target, kAddressFlags, 0);
  } else if (step == "update") {
    const VkDeviceAddressRangeKHR target = range(0);
    VK_FN(device, vkCmdUpdateMemoryKHR)
    (commands, &target, kAddressFlags, target.size, Bytes(kBufferBytes).data());
  } else if (step == "copy") {
    const VkDeviceMemoryCopyKHR region{
        VK_STRUCTURE_TYPE_DEVICE_MEMORY_COPY_KHR, nullptr, range(0), kAddressFlags, range(1), kAddressFlags};
    const VkCopyDeviceMemoryInfoKHR info{VK_STRUCTURE_TYPE_COPY_DEVICE_MEMORY_INFO_KHR, nullptr, 1, &region};
    VK_FN(device, vkCmdCopyMemoryKHR)(commands, &info);
  } else if (step == "upload" || step == "download") {
    const VkDeviceMemoryImageCopyKHR texel{.sType = VK_STRUCTURE_TYPE_DEVICE_MEMORY_IMAGE_COPY_KHR,
                                           .addressRange = range(0),
                                           .addressFlags = kAddressFlags,
                                           .imageSubresource = kOnlyLayer,
                                           .imageLayout = kLayout,
                                           .imageExtent = {1, 1, 1}};
    const VkCopyDeviceMemoryImageInfoKHR info{VK_STRUCTURE_TYPE_COPY_DEVICE_MEMORY_IMAGE_INFO_KHR, nullptr,
                                              props.MakeImage(commands), 1, &texel};
    const auto copy = step == "upload" ? VK_FN(device, vkCmdCopyMemoryToImageKHR)
                                       : VK_FN(device, vkCmdCopyImageToMemoryKHR);
    copy(commands, &info);
  } else if (step == "query") {
    const VkStridedDeviceAddressRangeKHR target = strided();
    const auto copy = VK_FN(device, vkCmdCopyQueryPoolResultsToMemoryKHR);
    copy(commands, props.MakeTimestamp(commands), 0, 1, &target, kAddressFlags, kWholeResults);
  } else if (step == "vertices") {
    const VkBindVertexBuffer3InfoKHR info{VK_STRUCTURE_TYPE_BIND_VERTEX_BUFFER_3_INFO_KHR, nullptr, VK_TRUE,
                                          strided(), kAddressFlags};
    VK_FN(device, vkCmdBindVertexBuffers3KHR)(commands, 0, 1, &info);
  } else {
    return false;
  }
  return true;
}

}  // namespace vkplay
