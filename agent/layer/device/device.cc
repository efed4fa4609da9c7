#include "agent/layer/device/device.h"

#include <sys/mman.h>

#include "agent/capture/worker_pool.h"
#include "agent/link/process_safety.h"
#include "agent/link/resource_limits.h"

namespace shaderlog::agent {
namespace {

// Faults in a huge page's worth of shared memory, as one page if the kernel has one to give. That is several
// times quicker to fill and to free. Most systems give shared memory huge pages only by MADV_COLLAPSE, which
// needs a small page to start from.
void PopulateHugePage(std::span<char> page) {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, of Linux 6.1, which older headers lack.
  madvise(page.data(), 1, MADV_POPULATE_WRITE);
  madvise(page.data(), page.size(), kCollapse);
  madvise(page.data(), page.size(), MADV_POPULATE_WRITE);
}

// A GPU's driver pins imported memory. Left to itself, it would fault the pages in one at a time.
void Populate(std::span<char> memory) {
  if (IsForkedChild()) return;  // The pool's threads stayed with the parent.
  constexpr size_t kPartBytes = 2 * kMiB;
  constexpr unsigned kMaxThreads = 12;
  // The drain's pool won't do, since a flood may be keeping its threads busy.
  const size_t threads = std::min(std::thread::hardware_concurrency() * 3 / 4, kMaxThreads);
  WorkerPool(MemoryAllowance(threads).bytes != 0 ? threads : 0)
      .Run(memory.size() / kPartBytes,
           [&](size_t part) { PopulateHugePage(memory.subspan(part * kPartBytes, kPartBytes)); });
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
  setup.allocate_log = [this](std::span<char> shared) {
    try {
      return AllocateLog(shared);
    } catch (const Error& error) {
      Fail("{}; try a smaller --buffer-size", error.what());
    }
  };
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
