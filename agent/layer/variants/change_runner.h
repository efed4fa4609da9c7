#pragma once

#include <optional>
#include <vector>

#include "agent/layer/submit/submit_observer.h"
#include "agent/layer/variants/substituter.h"

namespace shaderlog::agent {

// Carries out `shaderlog set`, in three steps where probes are concerned. Thread-safe.
//
//  1. The build thread makes variants of the pipelines that are in use.
//  2. The new plan becomes current, so the program's recordings begin to bind them. Their slots stay closed.
//  3. Once a frame's commands have had them, or waiting is no use, the probes and the filter come into force
//     together, and the request is answered.
//
// A request that arrives meanwhile joins those before it, and they all start again.
class ChangeRunner : public SubmitObserver {
 public:
  ChangeRunner(Device& device, CurrentPlan& plan, TaskThread& builder, Substituter& substituter);

  // A ChangeReceiver::Handler.
  void Take(FilterChange request);
  void OnSubmit(SubmitCall& call) override;
  // Whether the present that has just been made is to fail as out of date.
  bool TakeSwapchainRequest() { return wants_new_swapchain_.exchange(false); }

 private:
  struct Pending {
    std::vector<FilterChange> requests;
    Probes added;
    bool recreates_swapchain = false;
    Evidence evidence;
    // From step 2 on.
    std::optional<Clock::time_point> deadline;
    int waits = 0;
    uint64_t submits = 0;
    std::optional<uint64_t> frame;  // That of the last submit.
    Coverage frame_coverage;
  };

  Probes ProbesAfter(const ProbeChange& change) const REQUIRES(mutex_);
  bool IsTarget(const Plan& plan) const;
  bool HasPresented() const;
  void Prepare(const Plan& plan, const Probes& added);
  void Switch(const Plan& plan, Evidence evidence);
  void WaitLonger() REQUIRES(mutex_);
  bool IsBusy() const;
  void Watch(const Coverage& submit, uint64_t frame) REQUIRES(mutex_);
  bool Holds(const Coverage& frame) REQUIRES(mutex_);
  void Answer() REQUIRES(mutex_);
  std::string_view WhyNothingLogs(const FilterChange& request) const;
  void ReportGaps(const Coverage& coverage, const Plan& plan) const;

  Device& device_;
  CurrentPlan& plan_;
  TaskThread& builder_;
  Substituter& substituter_;
  const Checks first_checks_;              // Only these have followed the program's buffers from the start.
  std::atomic<bool> is_watching_ = false;  // A request is past step 2.
  std::atomic<bool> wants_new_swapchain_ = false;
  mutable Mutex mutex_;
  Plan target_ GUARDED_BY(mutex_);  // The plan after every request so far.
  std::optional<Pending> pending_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
