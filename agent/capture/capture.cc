#include "agent/capture/capture.h"

#include <unistd.h>

#include <cerrno>
#include <random>

#include "agent/link/process_safety.h"
#include "lib/config/paths.h"

namespace shaderlog::agent {
namespace {

RunIdentity Identify(const Capture::Setup& setup) {
  std::random_device random;
  return {.uuid = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random()),
          .launch = setup.options.launch,
          .pid = static_cast<uint32_t>(getpid()),
          .program = std::string(std::string_view(program_invocation_short_name).substr(0, kMaxLabelBytes)),
          .device = setup.device,
          .driver = setup.driver,
          .started = Now(),
          .filter = setup.options.filter,
          .host = HostName(),
          .relay_to = setup.options.address,
          .modules = setup.options.no_modules ? ModulePolicy::kWithhold : ModulePolicy::kKeep,
          .checks = setup.options.probes.checks.Text(),
          .max_findings = setup.options.max_findings,
          .suppressions = setup.options.suppressions};
}

}  // namespace

Capture::Capture(Setup setup)
    : sizes_(BufferSizes::WithinLimits(setup.options.buffer_bytes)),
      capture_filter_(setup.options.filter, setup.options.probes, [this] { return shaders_.Snapshot(); }),
      changes_(capture_filter_, setup.awaits_change_handler),
      shared_(sizes_.log_bytes(), sizes_.outbox_bytes),
      link_(setup.options, Identify(setup), shared_,
            {[this] { return shaders_.Snapshot(); },
             [this](FilterChange request) { changes_.Receive(std::move(request), link_); }}),
      notices_(link_, setup.options.launch.empty()),
      probe_scope_(notices_, shaders_, capture_filter_.traced_frame()),
      counters_(link_, sizes_.log_capacity, Identify(setup)),
      submit_tracker_(sizes_.log_capacity, shared_, link_, counters_, capture_filter_,
                      std::move(setup.allocate_log)),
      drain_(submit_tracker_, counters_, shaders_, link_, capture_filter_) {
  shaders_.Connect(link_, notices_);
  // `shaderlog run` does this itself, since it sees every process and outlives one that is killed.
  if (setup.options.launch.empty())
    BeforeEnd([this, logpoints = setup.options.probes.logpoints] { shaders_.ReportMisses(logpoints); });
  if (setup.options.starts_off) capture_filter_.Change({.mode = FilterChange::Mode::kOff}, link_);
  if (!sizes_.notice.empty()) notices_.Add("durability", sizes_.notice);
  try {
    drain_thread_ = StartThread("shaderlog-drain", [this] { drain_.Run(); });
  } catch (const Error& error) {
    link_.Notify({"capture", fmt::format("capture is off for this device: {}", error.what())});
    link_.Close(RunState::kExited, counters_.Snapshot());
    throw;
  }
}

void Capture::Finish(std::chrono::milliseconds grace) {
  if (is_inherited()) return;
  is_finished_ = true;
  submit_tracker_.Close(Clock::now() + grace);
  const MutexLock lock(finish_mutex_);
  if (drain_thread_.joinable()) drain_thread_.join();
}

}  // namespace shaderlog::agent
