#include "tests/workloads/vkplay/device_features.h"

#include <sys/mman.h>

#include <algorithm>
#include <string_view>

namespace vkplay {
namespace {

constexpr size_t kPageBytes = 4096;
constexpr int32_t kUnassignedType = 1'999'999'000;

Owned<std::byte*> MapPage() {
  void* page = mmap(nullptr, kPageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) Fail("mmap failed");
  return {static_cast<std::byte*>(page), [](std::byte* mapped) { munmap(mapped, kPageBytes); }};
}

}  // namespace

Features::Features(VkPhysicalDevice gpu, const Plan& plan)
    : gpu_(gpu),
      plan_(plan),
      page_(MapPage()),
      head_(new (page_) VkPhysicalDeviceFeatures2{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2}) {
  uint32_t count = 0;
  VK_CHECK(vkEnumerateDeviceExtensionProperties(gpu, nullptr, &count, nullptr));
  offered_.resize(count);
  VK_CHECK(vkEnumerateDeviceExtensionProperties(gpu, nullptr, &count, offered_.data()));

  if (plan.api > 0) {
    VkPhysicalDeviceFeatures supported;
    vkGetPhysicalDeviceFeatures(gpu, &supported);
    head_->features = {.shaderFloat64 = supported.shaderFloat64, .shaderInt64 = supported.shaderInt64};
    has_core_features_ = true;
  }
  if (plan.const_features) {
    NeedVersion(2, "--const-features");
    Link<VkPhysicalDeviceVulkan12Features>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  }
}

bool Features::Offers(const char* extension) const {
  return std::ranges::any_of(offered_, [&](const VkExtensionProperties& offered) {
    return std::string_view(offered.extensionName) == extension;
  });
}

void Features::NeedVersion(uint32_t minor, const char* what) const {
  if (plan_.api < minor) Reject(std::string(what) + " needs --api=" + std::to_string(minor));
  VkPhysicalDeviceProperties properties;
  vkGetPhysicalDeviceProperties(gpu_, &properties);
  if (VK_API_VERSION_MINOR(properties.apiVersion) < minor) SkipFor("Vulkan 1." + std::to_string(minor));
}

void Features::NeedExtension(const char* extension) {
  if (!Offers(extension)) SkipFor(extension);
  if (std::count(extensions_.begin(), extensions_.end(), std::string_view(extension)) == 0) {
    extensions_.push_back(extension);
  }
}

void Features::Need(VkBool32 VkPhysicalDeviceFeatures::*feature, const char* what) {
  VkPhysicalDeviceFeatures supported;
  vkGetPhysicalDeviceFeatures(gpu_, &supported);
  if (!(supported.*feature)) SkipFor(what);
  head_->features.*feature = VK_TRUE;
  has_core_features_ = true;
}

VkPhysicalDeviceFeatures& Features::TakeAllOfVulkan10() {
  vkGetPhysicalDeviceFeatures(gpu_, &head_->features);
  has_core_features_ = true;
  return head_->features;
}

void Features::Seal(VkDeviceCreateInfo& info) {
  info.enabledExtensionCount = Count(extensions_);
  info.ppEnabledExtensionNames = extensions_.data();
  if (plan_.newer_features) {
    struct NewerFeatures {
      VkStructureType sType;  // NOLINT(readability-identifier-naming): as in every Vulkan structure.
      void* pNext;            // NOLINT(readability-identifier-naming)
      std::array<VkBool32, 40> features;
    };
    Link<NewerFeatures>(static_cast<VkStructureType>(kUnassignedType));
  }
  if (plan_.const_features) {
    if (mprotect(page_, kPageBytes, PROT_READ) != 0) Fail("mprotect failed");
    info.pNext = head_;
  } else {
    info.pNext = head_->pNext;
    info.pEnabledFeatures = has_core_features_ ? &head_->features : nullptr;
  }
}

void Features::SkipFor(const std::string& what) { Skip("the driver lacks " + what); }

void Features::Query(void* supported) const {
  VkPhysicalDeviceFeatures2 query{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, supported};
  vkGetPhysicalDeviceFeatures2(gpu_, &query);
}

void* Features::Find(VkStructureType type) const {
  auto* link = static_cast<VkBaseOutStructure*>(head_->pNext);
  while (link && link->sType != type) link = link->pNext;
  return link;
}

}  // namespace vkplay
