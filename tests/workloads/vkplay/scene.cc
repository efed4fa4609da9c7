#include "tests/workloads/vkplay/scene.h"

#include <algorithm>

namespace vkplay {
namespace {

// The most that a driver may ask of inputs and scratch memory.
constexpr VkDeviceSize kAlignment = 256;

constexpr float kTriangle[3][3] = {{-1, -1, 1}, {2, -1, 1}, {-1, 2, 1}};
constexpr VkAabbPositionsKHR kBoxes[] = {{3, -1, 1, 5, 1, 2}};

VkAccelerationStructureInstanceKHR Place(VkDeviceAddress structure, uint8_t hit_group) {
  return {.transform = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
          .mask = 0xFF,
          .instanceShaderBindingTableRecordOffset = hit_group,
          .accelerationStructureReference = structure};
}

}  // namespace

Scene::Scene(const Device& device, Queue& queue) : device_(device) {
  const Owned<VkCommandPool> pool = MakeCommandPool(device);
  VkCommandBuffer commands = AllocateCommands(device, pool);
  BeginCommands(commands);

  const VkAccelerationStructureGeometryTrianglesDataKHR triangles{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
      .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
      .vertexData = {Upload(std::as_bytes(std::span(kTriangle)))},
      .vertexStride = sizeof(kTriangle[0]),
      .maxVertex = 2,
      .indexType = VK_INDEX_TYPE_NONE_KHR};
  const VkAccelerationStructureGeometryAabbsDataKHR boxes{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
      .data = {Upload(std::as_bytes(std::span(kBoxes)))},
      .stride = sizeof(kBoxes[0])};
  const VkAccelerationStructureInstanceKHR placed[] = {
      Place(Build(commands, VK_GEOMETRY_TYPE_TRIANGLES_KHR, {.triangles = triangles}, 1), 0),
      Place(Build(commands, VK_GEOMETRY_TYPE_AABBS_KHR, {.aabbs = boxes}, Count(kBoxes)), 1)};
  const VkAccelerationStructureGeometryInstancesDataKHR instances{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
      .data = {Upload(std::as_bytes(std::span(placed)))}};
  address_ = Build(commands, VK_GEOMETRY_TYPE_INSTANCES_KHR, {.instances = instances}, Count(placed));

  VK_CHECK(vkEndCommandBuffer(commands));
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  const std::scoped_lock lock(queue.mutex);
  VK_CHECK(vkQueueSubmit(queue.handle, 1, &submit, VK_NULL_HANDLE));
  VK_CHECK(vkQueueWaitIdle(queue.handle));
}

VkDeviceAddress Scene::Upload(std::span<const std::byte> bytes) {
  constexpr VkBufferUsageFlags kUsage =
      VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR | kAddressed;
  const Buffer& buffer = buffers_.emplace_back(device_, Buffer::Spec{bytes.size(), kUsage, kAlignment});
  std::ranges::copy(bytes, buffer.data());
  return buffer.address();
}

VkDeviceAddress Scene::Build(VkCommandBuffer commands, VkGeometryTypeKHR type,
                             const VkAccelerationStructureGeometryDataKHR& data, uint32_t primitives) {
  const VkAccelerationStructureGeometryKHR geometry{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                                    nullptr, type, data,
                                                    VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR};
  VkAccelerationStructureBuildGeometryInfoKHR build{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
      .type = type == VK_GEOMETRY_TYPE_INSTANCES_KHR ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                                                     : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
      .geometryCount = 1,
      .pGeometries = &geometry};
  VkAccelerationStructureBuildSizesInfoKHR sizes{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
  const auto measure = VK_FN(device_, vkGetAccelerationStructureBuildSizesKHR);
  measure(device_, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &build, &primitives, &sizes);

  const Buffer::Spec storage{sizes.accelerationStructureSize,
                             VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR | kAddressed};
  const Buffer::Spec scratch{sizes.buildScratchSize, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | kAddressed,
                             kAlignment};
  const VkAccelerationStructureCreateInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
      .buffer = buffers_.emplace_back(device_, storage),
      .size = storage.bytes,
      .type = build.type};
  build.dstAccelerationStructure =
      structures_.emplace_back(VK_CREATE(device_, AccelerationStructureKHR, info));
  build.scratchData.deviceAddress = buffers_.emplace_back(device_, scratch).address();
  const VkAccelerationStructureBuildRangeInfoKHR range{.primitiveCount = primitives};
  const VkAccelerationStructureBuildRangeInfoKHR* ranges = &range;
  VK_FN(device_, vkCmdBuildAccelerationStructuresKHR)(commands, 1, &build, &ranges);

  constexpr VkPipelineStageFlags kBuilding = VK_PIPELINE_STAGE_ACCELERATION_STRUCTURE_BUILD_BIT_KHR;
  Barrier(commands, {kBuilding, VK_ACCESS_ACCELERATION_STRUCTURE_WRITE_BIT_KHR},
          {kBuilding | VK_PIPELINE_STAGE_RAY_TRACING_SHADER_BIT_KHR,
           VK_ACCESS_ACCELERATION_STRUCTURE_READ_BIT_KHR});
  const VkAccelerationStructureDeviceAddressInfoKHR query{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr,
      build.dstAccelerationStructure};
  return VK_FN(device_, vkGetAccelerationStructureDeviceAddressKHR)(device_, &query);
}

}  // namespace vkplay
