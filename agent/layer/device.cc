#include "agent/layer/device.h"

#include <sys/mman.h>

#include "agent/capture/worker_pool.h"
#include "agent/layer/command_buffer.h"
#include "agent/layer/hazards/checker.h"
#include "agent/layer/watch/watcher.h"
#include "agent/link/process_safety.h"

namespace shaderlog::agent {
namespace {

// A GPU's driver pins imported memory, and on its own would bring the pages in one at a time.
void BringIn(std::span<char> memory) {
  constexpr size_t kPartBytes = 2 * kMiB;
  WorkerPool().Run(memory.size() / kPartBytes, [&](size_t part) {
    madvise(&memory[part * kPartBytes], kPartBytes, MADV_POPULATE_WRITE);
  });
}

}  // namespace

Device::Device(const Driver& below, const Instance& instance, const Capture::Setup& setup)
    : driver(below), stand_in(instance, setup.options), capture(Complete(setup)) {
  const WatchOptions& watch = setup.options.watch;
  const bool may_watch = !watch.watches.empty() || instance.names_objects;
  if (setup.options.probes.checks.Has(Check::kHazards)) hazards = std::make_unique<HazardChecker>(capture);
  if (!may_watch && !hazards) return;
  descriptors =
      std::make_unique<Descriptors>(hazards ? Tracked::kUniformBuffersToo : Tracked::kStorageBuffers);
  if (may_watch) watcher = std::make_unique<Watcher>(driver, capture, *descriptors, setup.options);
  snapshots_every_dispatch = may_watch && watch.every == WatchEvery::kDispatch;
  if (snapshots_every_dispatch) {
    capture.notices().Add("timing",
                          "--watch-every dispatch serialises the dispatches and render passes that write a "
                          "watched buffer, which can hide a race");
  }
  capture.BeforeEnd([this] {
    if (watcher) watcher->Finish();
    if (hazards) hazards->Finish();
  });
}

Device::~Device() {
  capture.Finish({});
  for (const auto& pool : pools.All()) pool->FreeAll();
}

Capture::Setup Device::Complete(Capture::Setup setup) {
  setup.allocate_log = [this](std::span<char> shared) { return AllocateLog(shared); };
  setup.observer = stand_in.Observer();
  return setup;
}

LogBacking Device::AllocateLog(std::span<char> shared) {
  try {
    if (driver.traits.imports_host_memory && !driver.traits.is_cpu) BringIn(shared);
    log_buffers.push_back(MappedBuffer::Import(driver, shared));
  } catch (const Error& error) {
    log_buffers.push_back(MappedBuffer::ForReadback(driver, shared.size()));
    capture.notices().Add("durability",
                          fmt::format("if the program is killed, the records of its last moments will be "
                                      "missing: log memory can't be shared with the daemon, since {}",
                                      error.what()));
  }
  return {static_cast<uint32_t*>(log_buffers.back()->data()), log_buffers.back()->address()};
}

VkResult Device::Watch(VkResult result) {
  if (result == VK_ERROR_DEVICE_LOST) {
    capture.submit_tracker().NoteDeviceLost();
    capture.Finish({});
    stand_in.Deliver();
  }
  return result;
}

void Device::StopCapture(const char* reason) noexcept try {
  capture.notices().Add("capture", fmt::format("capture has stopped: {}", reason));
  capture.submit_tracker().NoteUncountedLoss();
  capture.submit_tracker().Close(Clock::now());
} catch (const std::exception&) {
  PrintNoticeOnce("capture has stopped: out of memory");
}

ObjectMap<DispatchKey, DeviceLink>& DeviceLink::All() {
  static auto* devices =
      new ObjectMap<DispatchKey, DeviceLink>;  // Outlives the program's static destructors.
  return *devices;
}

}  // namespace shaderlog::agent
