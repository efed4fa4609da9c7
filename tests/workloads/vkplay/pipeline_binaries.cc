// The file holds the driver's global key, then a key and data for each binary.
#include "tests/workloads/vkplay/pipeline_binaries.h"

#include <algorithm>

#include "tests/workloads/vkplay/files.h"

namespace vkplay {
namespace {

Bytes BytesOf(const VkPipelineBinaryKeyKHR& key) { return {key.key, key.key + key.keySize}; }

Bytes GlobalKey(VkDevice device) {
  VkPipelineBinaryKeyKHR key{VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR};
  VK_CHECK(VK_FN(device, vkGetPipelineKeyKHR)(device, nullptr, &key));
  return BytesOf(key);
}

// Empty unless the driver makes all `count` binaries.
std::vector<Owned<VkPipelineBinaryKHR>> MakeBinaries(VkDevice device,
                                                     const VkPipelineBinaryCreateInfoKHR& info,
                                                     uint32_t count) {
  std::vector<VkPipelineBinaryKHR> handles(count);
  VkPipelineBinaryHandlesInfoKHR out{VK_STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES_INFO_KHR, nullptr, count,
                                     handles.data()};
  const VkResult result = VK_FN(device, vkCreatePipelineBinariesKHR)(device, &info, nullptr, &out);
  std::vector<Owned<VkPipelineBinaryKHR>> binaries;
  binaries.reserve(count);
  for (VkPipelineBinaryKHR handle : handles) {
    binaries.push_back(Own(device, handle, VK_FN(device, vkDestroyPipelineBinaryKHR)));
  }
  if (result != VK_SUCCESS) binaries.clear();
  return binaries;
}

}  // namespace

void SavePipelineBinaries(VkDevice device, VkPipeline pipeline, const std::string& path) {
  const VkPipelineBinaryCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO_KHR,
                                           .pipeline = pipeline};
  VkPipelineBinaryHandlesInfoKHR counted{VK_STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES_INFO_KHR};
  VK_CHECK(VK_FN(device, vkCreatePipelineBinariesKHR)(device, &info, nullptr, &counted));

  std::vector<Bytes> blobs{GlobalKey(device)};
  for (const Owned<VkPipelineBinaryKHR>& binary : MakeBinaries(device, info, counted.pipelineBinaryCount)) {
    const VkPipelineBinaryDataInfoKHR query{VK_STRUCTURE_TYPE_PIPELINE_BINARY_DATA_INFO_KHR, nullptr, binary};
    VkPipelineBinaryKeyKHR key{VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR};
    size_t size = 0;
    VK_CHECK(VK_FN(device, vkGetPipelineBinaryDataKHR)(device, &query, &key, &size, nullptr));
    Bytes data(size);
    VK_CHECK(VK_FN(device, vkGetPipelineBinaryDataKHR)(device, &query, &key, &size, data.data()));
    blobs.push_back(BytesOf(key));
    blobs.push_back(std::move(data));
  }
  WriteBlobs(path, blobs);

  const VkReleaseCapturedPipelineDataInfoKHR release{
      VK_STRUCTURE_TYPE_RELEASE_CAPTURED_PIPELINE_DATA_INFO_KHR, nullptr, pipeline};
  VK_CHECK(VK_FN(device, vkReleaseCapturedPipelineDataKHR)(device, &release, nullptr));
}

std::vector<Owned<VkPipelineBinaryKHR>> LoadPipelineBinaries(VkDevice device, const std::string& path) {
  std::vector<Bytes> blobs = ReadBlobs(path);
  if (blobs.size() < 3 || blobs[0] != GlobalKey(device)) return {};
  std::vector<VkPipelineBinaryKeyKHR> keys;
  std::vector<VkPipelineBinaryDataKHR> data;
  for (size_t i = 1; i + 1 < blobs.size(); i += 2) {
    if (blobs[i].size() > VK_MAX_PIPELINE_BINARY_KEY_SIZE_KHR) return {};
    keys.push_back({VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR, nullptr, Count(blobs[i])});
    std::ranges::copy(blobs[i], keys.back().key);
    data.push_back({blobs[i + 1].size(), blobs[i + 1].data()});
  }
  const VkPipelineBinaryKeysAndDataKHR saved{Count(keys), keys.data(), data.data()};
  return MakeBinaries(device, {VK_STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO_KHR, nullptr, &saved},
                      Count(keys));
}

}  // namespace vkplay
