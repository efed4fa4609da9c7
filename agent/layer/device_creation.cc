// Starts a run with each device, and ends it with the device or the process. This is the one file that knows
// all of the layer's parts.
#include "agent/layer/device_creation.h"

#include <cstdlib>
#include <optional>

#include "agent/layer/bounds/bounds_tables.h"
#include "agent/layer/commands/commands.h"
#include "agent/layer/commands/inline_layouts.h"
#include "agent/layer/device/device.h"
#include "agent/layer/device/device_request.h"
#include "agent/layer/dispatch/instance.h"
#include "agent/layer/dispatch/loader_link.h"
#include "agent/layer/hazards/checker.h"
#include "agent/layer/outputs/summariser.h"
#include "agent/layer/pipelines/compile_timer.h"
#include "agent/layer/pipelines/pipelines.h"
#include "agent/layer/races/buffer_placer.h"
#include "agent/layer/submit/queues.h"
#include "agent/layer/uncaptured/work_reporter.h"
#include "agent/layer/validation_compat/validation_printf_compat.h"
#include "agent/layer/variants/variants.h"
#include "agent/layer/watch/watcher.h"
#include "agent/link/process_safety.h"

namespace shaderlog::agent {
namespace {

// How long a program that leaves without waiting for its work is held up for the sake of that work's records.
constexpr std::chrono::seconds kGraceAtTeardown{2};

void FinishRunsAtExit() {
  if (IsForkedChild()) return;
  for (const auto& entry : DeviceEntry::All().All()) {
    const MutexLock lock(entry->teardown_mutex);
    if (entry->captured) entry->captured->capture().Finish(kGraceAtTeardown);
    if (entry->refused) entry->refused->Finish({});
  }
}

Capture::Setup SetupFor(VkPhysicalDevice physical_device) {
  std::vector<std::string> problems;
  AgentOptions options = AgentOptions::FromEnvironment(problems);
  HonourValidationLayerSettings(Instance::Of(physical_device), options, problems);
  for (const std::string& problem : problems) PrintNoticeOnce(problem);
  return {std::move(options), DeviceName(physical_device), DriverName(physical_device)};
}

std::unique_ptr<Device> MakeDevice(Driver driver, VkPhysicalDevice physical_device) {
  const Instance& instance = Instance::Of(physical_device);
  Capture::Setup setup = SetupFor(physical_device);
  setup.awaits_change_handler = true;
  driver.traits.max_rounds = setup.options.max_rounds;
  auto device = std::make_unique<Device>(driver, setup);
  // The core.
  auto& tasks = device->AddPart<TaskThread>(*device, "shaderlog-task");
  device->capture().BeforeEnd([&tasks] { tasks.Stop(); });  // None may run into the driver's exit handlers.
  device->AddPart<CompileTimer>(*device, !setup.options.launch.empty());
  InstallPipelines(*device);
  InstallCommands(*device);
  InstallQueues(*device);
  // The features. Most install nothing unless they are wanted.
  InstallUncapturedWorkReporter(*device, setup.options);
  InstallBoundsTables(*device, setup.options);
  InstallWatcher(*device, instance, setup.options);
  InstallHazardChecker(*device, setup.options);
  InstallBufferPlacer(*device, setup.options);
  InstallValidationPrintfCompat(*device, instance, setup.options);
  InstallVariants(*device, setup.options);
  InstallOutputSummariser(*device, setup.options);
  InstallInlineLayouts(*device);
  // A forked child has no run. Its device is followed only to learn whether it submits work that logs.
  if (IsForkedChild()) device->capture().Finish({});
  return device;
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

  const auto entry = std::make_shared<DeviceEntry>(next.get_proc_addr(), *handle);
  try {
    if (refusal.empty()) {
      const Driver driver{*handle, entry->next, request->traits(), next.set_loader_data()};
      entry->captured = MakeDevice(driver, physical_device);
    } else if (IsForkedChild()) {
      throw Error(refusal);
    } else {
      entry->refused = std::make_unique<Capture>(SetupFor(physical_device));
      entry->refused->notices().Add("capture", "capture is off for this device: " + refusal);
    }
  } catch (const std::exception& error) {
    ReportUncaptured(fmt::format("capture is off for this device: {}", error.what()));
  }
  DeviceEntry::All().Insert(DispatchKeyOf(*handle), entry);
  // Each time, so that it runs ahead of the handlers of a driver that has been loaded again.
  std::atexit(FinishRunsAtExit);
  return VK_SUCCESS;
}

void DestroyDevice(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (handle == VK_NULL_HANDLE) return;
  const std::shared_ptr<DeviceEntry> entry = DeviceEntry::All().Find(DispatchKeyOf(handle));
  if (entry->captured && entry->captured->capture().is_inherited()) std::ignore = entry->captured.release();
  if (entry->refused && entry->refused->is_inherited()) std::ignore = entry->refused.release();
  if (entry->captured) {
    // The entry is still listed, so that an exit on another thread waits for the run's end.
    entry->captured->EndRun(kGraceAtTeardown);
    entry->next.DeviceWaitIdle(handle);  // Our memory and command buffers must outlast whatever still runs.
  }
  if (entry->captured || entry->refused) {
    const MutexLock lock(entry->teardown_mutex);
    entry->captured.reset();
    entry->refused.reset();
  }
  DeviceEntry::All().Erase(DispatchKeyOf(handle));
  entry->next.DestroyDevice(handle, allocator);
}

}  // namespace

Hooks DeviceCreationHooks() { return {SHADERLOG_HOOK(CreateDevice), SHADERLOG_HOOK(DestroyDevice)}; }

}  // namespace shaderlog::agent
