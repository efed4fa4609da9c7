#pragma once

#include <new>
#include <string>
#include <vector>

#include "tests/workloads/vkplay/plan.h"
#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

// Collects the extensions and features to create a device with. Whatever is needed and missing skips the run.
//
// Programs ask for features in two styles, and so does this: by pEnabledFeatures and a structure for each
// feature, or with --const-features by VkPhysicalDeviceFeatures2 and VkPhysicalDeviceVulkan12Features.
class Features {
 public:
  Features(VkPhysicalDevice gpu, const Plan& plan);

  bool Offers(const char* extension) const;

  // `what` is for the message.
  void NeedVersion(uint32_t minor, const char* what) const;
  void NeedExtension(const char* extension);
  void Need(VkBool32 VkPhysicalDeviceFeatures::*feature, const char* what);

  template <class Struct>
  void Need(VkStructureType type, VkBool32 Struct::*feature, const char* what) {
    Struct supported{type};
    Query(&supported);
    if (!(supported.*feature)) SkipFor(what);
    Link<Struct>(type).*feature = VK_TRUE;
  }

  // Turns on all of a structure's features that the driver has. The caller may turn some off again.
  template <class Struct>
  Struct& TakeAll(VkStructureType type) {
    Struct supported{type};
    Query(&supported);
    Struct& link = Link<Struct>(type);
    supported.pNext = link.pNext;
    return link = supported;
  }
  VkPhysicalDeviceFeatures& TakeAllOfVulkan10();

  // Points `info` at what was collected. Nothing may be added afterwards.
  void Seal(VkDeviceCreateInfo& info);

 private:
  [[noreturn]] static void SkipFor(const std::string& what);
  void Query(void* supported) const;
  void* Find(VkStructureType type) const;

  // The chain's structure of that type, which is added if there is none.
  template <class Struct>
  Struct& Link(VkStructureType type) {
    if (void* found = Find(type)) return *static_cast<Struct*>(found);
    auto* link = new (page_ + used_) Struct{type};
    used_ += sizeof(Struct);
    Chain(*head_, *link);
    return *link;
  }

  VkPhysicalDevice gpu_;
  const Plan& plan_;
  std::vector<VkExtensionProperties> offered_;
  std::vector<const char*> extensions_;
  Owned<std::byte*> page_;  // Holds the whole chain, so that it can be made read-only.
  VkPhysicalDeviceFeatures2* head_;
  size_t used_ = sizeof(VkPhysicalDeviceFeatures2);
  bool has_core_features_ = false;
};

// Asks for what `plan` needs, and no more.
void AddNeeds(const Plan& plan, Features& features);

}  // namespace vkplay
