#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <vector>

#include "agent/capture/capture.h"
#include "agent/layer/completions.h"
#include "agent/layer/instance.h"
#include "agent/layer/program.h"
#include "agent/layer/sieves.h"
#include "agent/layer/slot_pool.h"
#include "agent/layer/stand_in.h"
#include "agent/layer/trailer.h"

namespace shaderlog::agent {

struct CommandPool;
struct Descriptors;
class HazardChecker;
struct Queue;
struct MultiviewPass;
struct ShaderModule;
struct Watcher;

// A device that is being captured: the layer's own objects on it, and its state for the program's.
struct Device {
  // For the device, or one of its queues or command buffers.
  template <typename Dispatchable>
  static Device& Of(Dispatchable handle);

  Device(const Driver& below, const Instance& instance, const Capture::Setup& setup);
  ~Device();

  // Runs `action`. If it throws, capture ends with a notice, and the program goes on without it.
  template <typename Action>
  bool Guard(Action action) noexcept {
    try {
      action();
      return true;
    } catch (const std::exception& error) {
      StopCapture(error.what());
      return false;
    }
  }
  // Passes on the result of a call to the driver. If the device was lost, the run is ended first, since the
  // program may not live much longer.
  VkResult Watch(VkResult result);

  const Driver driver;
  const DeviceFunctions& next = driver.next;
  PushLayouts push_layouts{driver};
  SlotPool slots{driver};
  GpuFilterPool gpu_filters{driver};  // Guarded by `submit_mutex`.
  CompletionFencePool trailers{driver};
  ValidationPrintfCompat stand_in;
  Capture capture;
  std::vector<std::unique_ptr<MappedBuffer>>
      log_buffers;                           // Over the capture's memory, so they must go first.
  std::unique_ptr<Descriptors> descriptors;  // Null unless one of the next two needs them.
  std::unique_ptr<HazardChecker> hazards;    // Null without --check hazards.
  std::unique_ptr<Watcher> watcher;          // Null if nothing could ever pick a buffer.
  bool snapshots_every_dispatch = false;
  Completions completions;
  std::mutex submit_mutex;  // Orders submits across queues, and guards Recording::pending_in.

  ObjectMap<VkShaderModule, ShaderModule> modules;
  ObjectMap<VkPipelineLayout, const PushLayout> layouts;
  ObjectMap<VkRenderPass, const MultiviewPass> multiview_passes;
  ObjectMap<VkPipeline, Program> pipelines;
#ifdef VK_EXT_shader_object
  ObjectMap<VkShaderEXT, Program> shader_objects;
#endif
#ifdef VK_KHR_pipeline_binary
  ObjectMap<VkPipelineBinaryKHR, Program> pipeline_binaries;
#endif
  ObjectMap<VkCommandPool, CommandPool> pools;
  ObjectMap<VkQueue, Queue> queues;

 private:
  Capture::Setup Complete(Capture::Setup setup);
  LogBacking AllocateLog(std::span<char> shared);
  void StopCapture(const char* reason) noexcept;
};

// The layer's part in any device, captured or not.
struct DeviceLink {
  template <typename Dispatchable>
  static DeviceLink& Of(Dispatchable handle) {
    thread_local ObjectMap<DispatchKey, DeviceLink>::Cache cache;
    return *All().Find(DispatchKeyOf(handle), cache);
  }
  static ObjectMap<DispatchKey, DeviceLink>& All();

  DeviceLink(PFN_vkGetDeviceProcAddr get, VkDevice device) : next(get, device) {}

  const DeviceFunctions next;
  std::unique_ptr<Device> captured;
  std::unique_ptr<Capture> refused;  // Otherwise a run with no records, whose notice says why.
};

template <typename Dispatchable>
Device& Device::Of(Dispatchable handle) {
  return *DeviceLink::Of(handle).captured;
}

}  // namespace shaderlog::agent
