// A driver on the CPU does most of its compiling when a shader first runs, so that submit is timed too.
#include <map>

#include "agent/layer/pipelines/compile_timer.h"
#include "agent/layer/submit/queues.h"
#include "agent/layer/submit/submit_observer.h"

namespace shaderlog::agent {
namespace {

class FirstRunListener : public SubmitListener {
 public:
  FirstRunListener(CompileTimer& timer, ShaderSetNeeds shaders)
      : timer_(timer), shaders_(std::move(shaders)) {}

  void OnSubmitted(VkResult /*result*/, const TrackedSubmit& /*tracked*/,
                   const std::shared_ptr<const Fence>& fence) override {
    if (fence) timer_.Time("compiling or running", shaders_, fence);
  }

 private:
  CompileTimer& timer_;
  const ShaderSetNeeds shaders_;
};

class FirstRuns : public SubmitObserver {
 public:
  explicit FirstRuns(CompileTimer& timer) : timer_(timer) {}

  void OnSubmit(SubmitCall& call) override {
    ShaderSetNeeds fresh;
    const MutexLock lock(mutex_);
    for (const Recordings& batch : call.recordings) {
      for (const auto& recording : batch) Gather(*recording, fresh);
    }
    if (fresh.logs) call.listeners.push_back(std::make_unique<FirstRunListener>(timer_, std::move(fresh)));
  }

 private:
  // Adds the instrumented shaders that have yet to run with their probes.
  void Gather(const Recording& recording, ShaderSetNeeds& fresh) REQUIRES(mutex_) {
    if (!recording.logs) return;
    for (const auto& bound : recording.shader_sets) {
      const ShaderSetNeeds& needs = bound->needs();
      if (!needs.logs) continue;
      for (const StageShader& shader : needs.shaders) {
        const auto [known, is_new] = probes_run_.try_emplace(shader.id);
        if (!is_new && known->second.Includes(needs.probes)) continue;
        known->second.Add(needs.probes);
        fresh.Include({.shaders = {shader}, .logs = true, .probes = needs.probes});
      }
    }
    for (const Recording* secondary : recording.secondaries) Gather(*secondary, fresh);
  }

  CompileTimer& timer_;
  Mutex mutex_;
  std::map<ShaderId, Probes> probes_run_ GUARDED_BY(mutex_);
};

}  // namespace

void InstallFirstRunTimer(Device& device) {
  if (device.driver().traits.is_cpu)
    device.AddObserver<SubmitObserver>(device.AddPart<FirstRuns>(device.part<CompileTimer>()));
}

}  // namespace shaderlog::agent
