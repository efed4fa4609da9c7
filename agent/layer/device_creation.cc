// Starts a run with each device, and ends it with the device or the process.
#include <cstdlib>
#include <optional>

#include "agent/layer/device.h"
#include "agent/layer/device_request.h"
#include "agent/layer/hook.h"
#include "agent/layer/loader_link.h"
#include "agent/link/process_safety.h"

namespace shaderlog::agent {
namespace {

// How long a program that leaves without waiting for its work is held up for the sake of that work's records.
constexpr std::chrono::seconds kGraceAtTeardown{2};

void FinishRunsAtExit() {
  if (IsForkedChild()) return;
  for (const auto& link : DeviceLink::All().All()) {
    if (link->captured) link->captured->capture.Finish(kGraceAtTeardown);
    if (link->refused) link->refused->Finish({});
  }
}

Capture::Setup SetupFor(VkPhysicalDevice physical_device) {
  std::vector<std::string> problems;
  AgentOptions options = AgentOptions::FromEnvironment(problems);
  HonourValidationLayerSettings(options, problems);
  for (const std::string& problem : problems) PrintNoticeOnce(problem);
  return {std::move(options), DeviceName(physical_device), DriverName(physical_device)};
}

// What the loader gives a layer for creating one device.
class NextLayer {
 public:
  NextLayer(VkPhysicalDevice physical_device, const VkDeviceCreateInfo& info)
      : physical_device_(physical_device),
        self_(*LinkToNextLayer(*Find(info, VK_LAYER_LINK_INFO))),
        set_loader_data_(Find(info, VK_LOADER_DATA_CALLBACK)->u.pfnSetDeviceLoaderData) {}

  // May be called again after a failure.
  VkResult Create(const VkDeviceCreateInfo& info, const VkAllocationCallbacks* allocator,
                  VkDevice* device) const {
    Find(info, VK_LAYER_LINK_INFO)->u.pLayerInfo = self_.pNext;
    const auto create = reinterpret_cast<PFN_vkCreateDevice>(
        self_.pfnNextGetInstanceProcAddr(Instance::Of(physical_device_).handle, "vkCreateDevice"));
    return create(physical_device_, &info, allocator, device);
  }

  PFN_vkGetDeviceProcAddr get_proc_addr() const { return self_.pfnNextGetDeviceProcAddr; }
  PFN_vkSetDeviceLoaderData set_loader_data() const { return set_loader_data_; }

 private:
  static VkLayerDeviceCreateInfo* Find(const VkDeviceCreateInfo& info, VkLayerFunction function) {
    auto* found = FindLoaderInfo<VkLayerDeviceCreateInfo>(
        info.pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, function);
    if (found == nullptr) Fail("the loader gave no link to the next layer");
    return found;
  }

  VkPhysicalDevice physical_device_;
  VkLayerDeviceLink self_;
  PFN_vkSetDeviceLoaderData set_loader_data_;
};

VkResult CreateDevice(VkPhysicalDevice physical_device, const VkDeviceCreateInfo* info,
                      const VkAllocationCallbacks* allocator, VkDevice* handle) {
  const NextLayer next(physical_device, *info);
  std::optional<DeviceRequest> request;
  std::string refusal;
  try {
    request.emplace(physical_device, *info);
    Check(next.Create(request->info(), allocator, handle),
          "create a device with the features that capture needs");
  } catch (const Error& error) {
    refusal = error.what();
    if (const VkResult result = next.Create(*info, allocator, handle); result != VK_SUCCESS) return result;
  }

  const auto link = std::make_shared<DeviceLink>(next.get_proc_addr(), *handle);
  try {
    if (IsForkedChild()) Fail("this process is a fork of one that was being captured");
    if (refusal.empty()) {
      const Driver driver{*handle, link->next, request->traits(), next.set_loader_data()};
      link->captured =
          std::make_unique<Device>(driver, Instance::Of(physical_device), SetupFor(physical_device));
    } else {
      link->refused = std::make_unique<Capture>(SetupFor(physical_device));
      link->refused->notices().Add("capture", "capture is off for this device: " + refusal);
    }
  } catch (const std::exception& error) {
    PrintNoticeOnce(fmt::format("capture is off for this device: {}", error.what()));
  }
  DeviceLink::All().Insert(DispatchKeyOf(*handle), link);
  // Each time, so that it runs ahead of the handlers of a driver that has been loaded again.
  std::atexit(FinishRunsAtExit);
  return VK_SUCCESS;
}

void DestroyDevice(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle == VK_NULL_HANDLE) return;
  const std::shared_ptr<DeviceLink> link = DeviceLink::All().Erase(DispatchKeyOf(handle));
  if (IsForkedChild()) {  // Its threads stayed with the parent.
    std::ignore = link->captured.release();
    std::ignore = link->refused.release();
  }
  if (link->captured) {
    link->captured->capture.Finish(kGraceAtTeardown);
    link->captured->stand_in.Deliver();
    link->next.DeviceWaitIdle(handle);  // Our memory and command buffers must outlast whatever still runs.
    link->captured.reset();
  }
  link->next.DestroyDevice(handle, allocator);
}

}  // namespace

Hooks DeviceCreationHooks() { return {SHADERLOG_HOOK(CreateDevice), SHADERLOG_HOOK(DestroyDevice)}; }

}  // namespace shaderlog::agent
