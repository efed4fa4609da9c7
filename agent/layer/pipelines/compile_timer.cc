#include "agent/layer/pipelines/compile_timer.h"

#include <algorithm>

#include "agent/link/process_safety.h"
#include "lib/base/text.h"
#include "lib/config/launch_report.h"

namespace shaderlog::agent {
namespace {

constexpr std::chrono::milliseconds kSlowCompile{1500};
constexpr size_t kMaxShadersNamed = 3;

// Returns its debug name, or else the file of its first site that has one, or else its entry point.
std::string FamiliarNameOf(const Shader& shader, const Definitions& definitions) {
  if (!shader.name.empty()) return shader.name;
  for (const Site* site : definitions.sites()) {
    const std::string& file = site->source.file;
    if (site->shader == shader.id && !file.empty()) return file.substr(file.find_last_of("/\\") + 1);
  }
  return shader.entry;
}

// Leaves out those that have no sites, and so weren't instrumented.
std::string ListInstrumented(const ShaderSetNeeds& needs, const Definitions& definitions) {
  std::vector<std::string> names;
  size_t others = 0;
  for (const StageShader& stage : needs.shaders) {
    const Shader& shader = definitions.shader(stage.id);
    if (shader.sites == 0) continue;
    if (names.size() == kMaxShadersNamed) {
      ++others;
    } else {
      names.push_back(fmt::format("the {} shader {} ('{}')", kStageNames[shader.stage], shader.HashText(),
                                  FamiliarNameOf(shader, definitions)));
    }
  }
  if (others != 0) names.push_back(Counted(others, "more shader"));
  return Join(names, " and ");
}

std::string DescribeInstrumentation(const Probes& probes) {
  if (!probes.RewriteShaders()) return "printf; a shader with fewer printfs and asserts compiles faster";
  return fmt::format("{}; --shader chooses among shaders{}", probes.Text(),
                     probes.checks.List().size() > 1 ? ", and fewer checks compile faster" : "");
}

}  // namespace

// The task ends with the work, and no timer is left to wake an idle program. Tasks run in the order of their
// deadlines, so none makes another late.
void CompileTimer::Time(std::string_view doing, const ShaderSetNeeds& needs, std::weak_ptr<const Fence> end) {
  device_.part<TaskThread>().TryPost(
      [this, doing, needs, end = std::move(end), deadline = Clock::now() + kSlowCompile] {
        const std::shared_ptr<const Fence> fence = end.lock();
        const Clock::duration left = std::max(deadline - Clock::now(), Clock::duration());
        if (!fence || fence->Wait(left) != Fence::State::kPending) return;
        const std::string shaders = ListInstrumented(needs, device_.capture().shaders().Snapshot());
        if (shaders.empty()) return;
        const std::string text = fmt::format("still {} {}, instrumented for {}", doing, shaders,
                                             DescribeInstrumentation(needs.probes));
        if (is_launched_) return ReportToLaunch(LaunchEvent::kSlowCompile, {}, text);
        PrintNoticeOnce(text);
      });
}

class TimedCompile::HostFence : public Fence {
 public:
  void Signal() {
    const MutexLock lock(mutex_);
    is_signalled_ = true;
    signalled_.NotifyAll();
  }

  State Wait(std::chrono::nanoseconds timeout) const override {
    const Clock::time_point deadline = Clock::now() + timeout;
    const MutexLock lock(mutex_);
    while (!is_signalled_) {
      if (!signalled_.WaitUntil(mutex_, deadline)) return State::kPending;
    }
    return State::kFinished;
  }

 private:
  mutable Mutex mutex_;
  mutable CondVar signalled_;
  bool is_signalled_ GUARDED_BY(mutex_) = false;
};

TimedCompile::TimedCompile(const Device& device, const ShaderSetNeeds& needs) {
  if (!needs.logs) return;
  end_ = std::make_shared<HostFence>();
  device.part<CompileTimer>().Time("compiling", needs, end_);
}

TimedCompile::~TimedCompile() {
  if (end_) end_->Signal();
}

}  // namespace shaderlog::agent
