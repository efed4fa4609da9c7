#include "agent/layer/device/device.h"

#include <sys/mman.h>

#include "agent/capture/worker_pool.h"
#include "agent/link/process_safety.h"

namespace shaderlog::agent {
namespace {

// A GPU's driver pins imported memory. Left to itself, it would fault the pages in one at a time.
void Populate(std::span<char> memory) {
  if (IsForkedChild()) return;  // The pool's threads stayed with the parent.
  constexpr size_t kPartBytes = 2 * kMiB;
  // The drain's pool won't do: its threads may be waiting for the SubmitTracker's lock, which the caller
  // holds.
  WorkerPool(WorkerPool::DefaultSize()).Run(memory.size() / kPartBytes, [&](size_t part) {
    madvise(&memory[part * kPartBytes], kPartBytes, MADV_POPULATE_WRITE);
  });
}

void StopCaptureOf(DispatchKey key) {
  const auto entry = DeviceEntry::All().Find(key);
  if (entry && entry->captured) entry->captured->StopCapture("out of memory");
}

}  // namespace

void OnHookFailed(VkDevice device) noexcept { StopCaptureOf(DispatchKeyOf(device)); }
void OnHookFailed(VkQueue queue) noexcept { StopCaptureOf(DispatchKeyOf(queue)); }

Device::Device(const Driver& driver, Capture::Setup setup)
    : driver_(driver), capture_(WithAllocator(std::move(setup))) {}

Device::~Device() {
  capture_.Finish({});
  Notify(&DeviceObserver::OnDestroying);
}

Capture::Setup Device::WithAllocator(Capture::Setup setup) {
  setup.allocate_log = [this](std::span<char> shared) { return AllocateLog(shared); };
  return setup;
}

LogBacking Device::AllocateLog(std::span<char> shared) {
  try {
    if (driver_.traits.imports_host_memory && !driver_.traits.is_cpu) Populate(shared);
    log_buffers_.push_back(MappedBuffer::Import(driver_, shared));
  } catch (const Error& error) {
    madvise(shared.data(), shared.size(), MADV_REMOVE);  // Frees the pages that Populate brought in.
    log_buffers_.push_back(MappedBuffer::ForReadback(driver_, shared.size()));
    has_private_log_ = true;
    capture_.notices().Add(
        "durability",
        fmt::format("if the program is killed, the last records of work that it hasn't "
                    "waited for may be missing: log memory can't be shared with the daemon, since {}",
                    error.what()));
  }
  return {static_cast<uint32_t*>(log_buffers_.back()->data()), log_buffers_.back()->address()};
}

VkResult Device::CheckForLoss(VkResult result) {
  if (result == VK_ERROR_DEVICE_LOST) {
    capture_.submit_tracker().NoteDeviceLost();
    EndRun({});
  }
  return result;
}

void Device::EndRun(std::chrono::milliseconds grace) {
  capture_.Finish(grace);
  Notify(&DeviceObserver::OnRunEnded);
}

void Device::StopCapture(const char* reason) noexcept try {
  capture_.notices().Add("capture", fmt::format("capture has stopped: {}", reason));
  capture_.counters().NoteUncountedLoss();
  capture_.submit_tracker().Close(Clock::now());
} catch (const std::exception&) {
  ReportUncaptured("capture has stopped: out of memory");
}

ObjectMap<DispatchKey, DeviceEntry>& DeviceEntry::All() {
  static auto* devices =
      new ObjectMap<DispatchKey, DeviceEntry>;  // Outlives the program's static destructors.
  return *devices;
}

}  // namespace shaderlog::agent
