#pragma once

#include <map>

#include "agent/layer/commands/commands.h"
#include "agent/layer/device/task_thread.h"
#include "agent/layer/variants/coverage.h"
#include "agent/layer/variants/variant_cache.h"

namespace shaderlog::agent {

// Binds variants in place of the program's pipelines and shader objects, and tells which recordings lack one.
// Thread-safe.
class Substituter : public BindingObserver {
 public:
  Substituter(Device& device, const CurrentPlan& plan, TaskThread& builder)
      : device_(device), plan_(plan), builder_(builder) {}

  void OnBinding(CommandBuffer& commands, Binding& binding) override;

  // Whether the capture filter lets no later command through, so that probes are of no use.
  bool IsPastFilter() const;
  // While a change is awaited, the filter is about to be replaced, and isn't consulted.
  void SetAwaitsChange(bool awaits) { awaits_change_ = awaits; }

  // These two are for a recording that is being submitted, and cover its secondaries.
  void NoteUse(const Recording& recording, Clock::time_point now);
  // Also has the variants built that it lacks.
  void Measure(const Recording& recording, const Plan& plan, Coverage& coverage);

 private:
  bool MustWait(const Plan& plan, const VariantCache& cache, const Recording& recording) const;
  std::shared_ptr<const Variant> Choose(const Recording& recording,
                                        const std::shared_ptr<const ShaderSet>& original);
  void MeasureOne(const std::shared_ptr<const ShaderSet>& original, const Variant* bound, bool is_resubmitted,
                  const Plan& plan, Coverage& coverage);
  // `was_missed` if a command has been submitted without the result.
  void BuildLater(const std::shared_ptr<const ShaderSet>& original, bool was_missed);
  void ReportMiss();
  void NoteNewPipeline();

  Device& device_;
  const CurrentPlan& plan_;
  TaskThread& builder_;
  std::atomic<bool> awaits_change_ = false;
  std::atomic<bool> has_resubmitted_ = false;   // A recording with shaders has been submitted twice.
  std::atomic<uint32_t> fresh_recordings_ = 0;  // New ones of shaders that had run before, up to a limit.
  std::atomic<uint64_t> frame_with_new_pipeline_ = 0;    // The latest.
  std::atomic<uint64_t> frames_with_new_pipelines_ = 0;  // In a row, up to that one.
  Mutex mutex_;
  // The builds that are queued or running, and whether each was missed.
  std::map<std::shared_ptr<VariantCache>, bool> queued_ GUARDED_BY(mutex_);
};

// Adds what a build has and lacks, as if it were bound.
void AddBuild(const Build& build, const Recipe& recipe, Coverage& coverage);

}  // namespace shaderlog::agent
