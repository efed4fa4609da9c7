#include "agent/layer/uncaptured/work_reporter.h"

#include <algorithm>
#include <atomic>

#include "agent/layer/debug_utils/debug_utils.h"
#include "agent/layer/submit/submit_observer.h"
#include "agent/link/process_safety.h"
#include "lib/config/launch_report.h"

namespace shaderlog::agent {

namespace {

class UncapturedWorkReporter : public SubmitObserver, public NameObserver {
 public:
  UncapturedWorkReporter(Capture& capture, const AgentOptions& options)
      : capture_(capture),
        any_work_counts_(!options.watch.watches.empty() || options.outputs ||
                         options.probes.checks.Has(Check::kHazards)) {}

  void OnBufferNamed(VkBuffer /*buffer*/, std::string_view name) override {
    if (name.find(kLayoutMarker) != std::string_view::npos) any_work_counts_ = true;
  }

  void OnSubmit(SubmitCall& call) override {
    if (!IsForkedChild() && !capture_.is_finished()) return;
    if (!MayHaveRecords(call)) return;
    if (IsForkedChild()) return ReportUncaptured(kForkedChildReason);
    if (capture_.submit_tracker().device_lost()) return;
    const bool is_first = !has_reported_.exchange(true);
    // The SubmitTracker has its own line for stderr.
    if (is_first) {
      ReportToLaunch(
          LaunchEvent::kUncaptured, {},
          "it submitted work after its run had ended, as from an exit handler; submit it before exit");
    }
  }

 private:
  bool MayHaveRecords(const SubmitCall& call) const {
    const auto counts = [&](const auto& recording) { return recording->logs || any_work_counts_; };
    return std::ranges::any_of(call.recordings,
                               [&](const auto& batch) { return std::ranges::any_of(batch, counts); });
  }

  Capture& capture_;
  // Debug buffers, outputs and the hazard check get records from shaders that don't log.
  std::atomic<bool> any_work_counts_;
  std::atomic<bool> has_reported_ = false;
};

}  // namespace

void InstallUncapturedWorkReporter(Device& device, const AgentOptions& options) {
  auto& reporter = device.AddPart<UncapturedWorkReporter>(device.capture(), options);
  device.AddObserver<SubmitObserver>(reporter);
  device.AddObserver<NameObserver>(reporter);
}

}  // namespace shaderlog::agent
