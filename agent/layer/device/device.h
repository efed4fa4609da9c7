#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <vector>

#include "agent/capture/capture.h"
#include "agent/layer/device/mapped_buffer.h"
#include "agent/layer/dispatch/driver.h"
#include "agent/layer/dispatch/hook.h"
#include "agent/layer/dispatch/object_map.h"
#include "agent/layer/dispatch/type_map.h"

namespace shaderlog::agent {

class DeviceObserver {
 public:
  virtual ~DeviceObserver() = default;

  // The device was lost, or is about to be destroyed, and its run has ended. The program's threads may call
  // this several times, and at once. A program that just exits doesn't call it.
  virtual void OnRunEnded() {}
  // The device is idle, and its parts are about to be destroyed.
  virtual void OnDestroying() {}
};

// A device that is being captured. It has what all of the layer needs: the driver below, and the run.
//
// All other state is in parts. Each folder of the layer has an Install function, which adds that folder's
// part, hooks and observers while the device is created. They never change afterwards, so finding them takes
// no lock.
class Device {
 public:
  // Takes the device's handle, or that of one of its queues or command buffers.
  template <typename Dispatchable>
  static Device& Of(Dispatchable handle);

  Device(const Driver& driver, Capture::Setup setup);
  ~Device();

  const Driver& driver() const { return driver_; }
  const DeviceFunctions& next() const { return driver_.next; }
  Capture& capture() { return capture_; }
  // Whether shaders log into memory that the daemon can't read after the program's death.
  bool has_private_log() const { return has_private_log_; }

  // ---- For Install functions.

  // A part may use those added before it, which outlive it.
  template <typename Part, typename... Args>
  Part& AddPart(Args&&... args) {
    return parts_.Add<Part>(std::forward<Args>(args)...);
  }
  void AddHooks(const Hooks& hooks) { hooks_.Add(hooks); }
  // Puts a hook around a command that another part may have hooked. Returns that part's hook, or null.
  PFN_vkVoidFunction ReplaceHook(const Hook& hook) { return hooks_.Replace(hook); }
  // `observer` must be one of the parts. Observers are called in the order of their adding.
  template <typename Observer>
  void AddObserver(std::type_identity_t<Observer>& observer) {
    observers_.FindOrAdd<std::vector<Observer*>>().push_back(&observer);
  }

  // ---- For hooks.

  // Null if the part isn't installed.
  template <typename Part>
  Part* FindPart() const {
    return parts_.Find<Part>();
  }
  template <typename Part>
  Part& part() const {
    SHADERLOG_ASSERT(FindPart<Part>() != nullptr);
    return *FindPart<Part>();
  }
  PFN_vkVoidFunction FindHook(std::string_view name) const { return hooks_.Find(name); }

  template <typename Observer>
  bool HasObservers() const {
    return observers_.Find<std::vector<Observer*>>() != nullptr;
  }
  // Calls a method of every observer of that kind, each under Guard:
  //
  //   device.Notify(&SubmitObserver::OnFenceSignalled, fence);
  template <typename Observer, typename... Parameters, typename... Args>
  void Notify(void (Observer::*method)(Parameters...), Args&&... args) noexcept {
    const auto* observers = observers_.Find<std::vector<Observer*>>();
    if (observers == nullptr) return;
    for (Observer* observer : *observers) Guard([&] { (observer->*method)(args...); });
  }

  // Runs `action`, and returns true. If that throws, capture ends with a notice, and the program goes on.
  template <typename Action>
  bool Guard(Action action) noexcept {
    try {
      action();
      return true;
    } catch (const std::exception& error) {
      StopCapture(error.what());
      return false;
    } catch (...) {
      StopCapture("the program's callback threw an exception");
      return false;
    }
  }

  void StopCapture(const char* reason) noexcept;

  // Returns the result of a call to the driver. If that says that the device was lost, it ends the run first,
  // since the program may not live much longer.
  VkResult CheckForLoss(VkResult result);
  // Ends the run as Capture::Finish does, and tells the observers.
  void EndRun(std::chrono::milliseconds grace);

 private:
  Capture::Setup WithAllocator(Capture::Setup setup);
  LogBacking AllocateLog(std::span<char> shared);

  const Driver driver_;
  Capture capture_;
  // These may lie over the capture's memory, so they are destroyed before it. The SubmitTracker adds
  // one at a time.
  std::vector<std::unique_ptr<MappedBuffer>> log_buffers_;
  std::atomic<bool> has_private_log_ = false;
  HookTable hooks_;
  TypeMap observers_;
  TypeMap parts_;
};

// The layer's entry for any device, captured or not.
struct DeviceEntry {
  template <typename Dispatchable>
  static DeviceEntry& Of(Dispatchable handle) {
    thread_local ObjectMap<DispatchKey, DeviceEntry>::Cache cache;
    return *All().Find(DispatchKeyOf(handle), cache);
  }
  static ObjectMap<DispatchKey, DeviceEntry>& All();

  DeviceEntry(PFN_vkGetDeviceProcAddr get, VkDevice device) : next(get, device) {}

  const DeviceFunctions next;
  Mutex teardown_mutex;  // Keeps the exit handler from a run that another thread is destroying.
  std::unique_ptr<Device> captured;
  std::unique_ptr<Capture> refused;  // If it isn't captured: a run with no records, whose notice says why.
};

template <typename Dispatchable>
Device& Device::Of(Dispatchable handle) {
  return *DeviceEntry::Of(handle).captured;
}

}  // namespace shaderlog::agent
