#include "tests/workloads/vkplay/plan.h"

#include <algorithm>

namespace vkplay {
namespace {

// Room for an address between the frame and the last word.
constexpr uint32_t kPushBytesWithAddress = 32;

void Require(bool holds, const char* rule) {
  if (!holds) Reject(rule);
}

bool HasCall(const Plan& plan) {
  if (plan.call == Call::kDirect || plan.call == Call::kIndirect) return true;
  if (plan.call == Call::kFuture) return plan.stages == VK_SHADER_STAGE_COMPUTE_BIT;
  if (plan.traces()) return false;
  if (plan.meshes()) return plan.call == Call::kCount || plan.call == Call::kGenerated;
  return plan.draws() || plan.call == Call::kGenerated;
}

void CheckWork(const Plan& plan) {
  Require(std::min({plan.frames, plan.in_flight, plan.cycles, plan.players(), plan.sets, plan.words}) > 0,
          "counts start at 1");
  Require(plan.push == kAll || (plan.push % 4 == 0 && plan.push != 4), "--push takes 0, 8, 12, 16 and so on");
  Require(plan.views < 32, "--views takes at most 31");
  Require(HasCall(plan), "these stages have no such --call");
  Require(!plan.base || (plan.stages == VK_SHADER_STAGE_COMPUTE_BIT && plan.call == Call::kDirect),
          "--base is for direct dispatches");
  Require(plan.draws() || !(plan.views || plan.samples > 1 || plan.dynamic_rendering || plan.split_push),
          "--views, --samples, --dynamic-rendering, --suspend and --split-push need --draw");
  Require(!plan.split_push || plan.push >= 16, "--split-push needs 16 bytes");
  Require(!plan.traces() || plan.shaders.size() == 6, "ray tracing needs all six stages");
  Require(
      plan.call == Call::kGenerated || !(plan.preprocess || plan.push_token || !plan.execution_set.empty()),
      "--preprocess, --push-token and --execution-set need --call=generated");
  Require(plan.then_shaders.empty() || StagesOf(plan.then_shaders) == plan.stages,
          "--then needs the same stages as the first pipeline");
}

void CheckBuffers(const Plan& plan) {
  Require(!plan.device_local || (plan.clear == Clear::kFill && plan.first_word == 0),
          "--device-local needs --clear=fill, and no --first-word");
  Require(plan.clear != Clear::kHost || !plan.submits_overlap(), "--clear=host needs each frame waited for");
  Require((plan.dynamic_offset == 0 && !plan.copy_descriptors) ||
              (plan.descriptors == DescriptorStyle::kSets && !plan.maintenance6),
          "--dynamic-offset and --copy-descriptors are for plain sets");
  Require(!plan.more || (plan.descriptors == DescriptorStyle::kSets && plan.words >= 64),
          "--more needs plain sets, and at least 64 words");
  Require(plan.dynamic_offset / sizeof(uint32_t) < plan.words, "--dynamic-offset is past the buffer's end");
}

void CheckMaking(const Plan& plan) {
  const bool saves = !plan.identifiers.empty() || !plan.binaries.empty();
  Require(!plan.libraries || plan.draws() || plan.traces(), "compute has no --libraries");
  Require(!plan.deferred || plan.traces(), "--deferred is for ray tracing");
  Require(!plan.round_trip || plan.objects, "--round-trip needs --objects");
  Require(!plan.objects || !(plan.traces() || plan.libraries || plan.inline_modules || plan.views ||
                             !plan.identifiers.empty()),
          "--objects goes with no rays, libraries, modules, views or identifiers");
  Require(!saves || (!plan.libraries && plan.then.empty() && plan.players() == 1),
          "the file of --identifiers or --binaries holds one pipeline");
  Require(plan.binaries.empty() || (plan.cache.empty() && plan.identifiers.empty()),
          "--binaries goes with neither --cache nor --identifiers");
}

void CheckRunning(const Plan& plan) {
  Require(plan.churn_every != 0, "--churn-every can't be 0");
  Require(!plan.churn || !plan.resubmit, "--churn leaves nothing to --resubmit");
  Require(!plan.present || plan.players() == 1, "--present is for one thread");
  Require(plan.call != Call::kGenerated ||
              !(plan.submits_overlap() || plan.simultaneous || plan.secondary || plan.suspend || plan.views),
          "generated commands run from one primary command buffer at a time, in one view");
  Require(!(plan.wait_before_signal && plan.wait == Wait::kQueue && plan.threads > 1),
          "--wait=queue would deadlock on another thread's held submit");
}

}  // namespace

Plan::Plan(Options options)
    : Options(std::move(options)), shaders(LoadShaders(files, entries, draws())), stages(StagesOf(shaders)) {
  if (!then.empty()) then_shaders = LoadShaders(then, {}, draws());
  if (!execution_set.empty()) initial_shaders = LoadShaders(execution_set, {}, draws());
  if (draws()) {
    const bool writes = more || std::ranges::any_of(shaders, &Shader::has_atomic_add) ||
                        std::ranges::any_of(then_shaders, &Shader::has_atomic_add);
    bind_point = VK_PIPELINE_BIND_POINT_GRAPHICS;
    writing_stage = writes ? VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT : VK_PIPELINE_STAGE_NONE;
  } else if (stages != VK_SHADER_STAGE_COMPUTE_BIT) {
    bind_point = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;
    writing_stage = VK_PIPELINE_STAGE_RAY_TRACING_SHADER_BIT_KHR;
    push = std::max(push, kPushBytesWithAddress);
  }

  if (push_address) push = std::max(push, kPushBytesWithAddress);
  if (indirect) call = Call::kIndirect;
  robust |= robust2;
  maintenance6 |= inline_layout;
  const_features |= newer_features;
  libraries |= destroy_libraries;
  secondary |= secondary_twice;
  simultaneous |= pending_twice;
  wait_before_signal |= pending_twice;
  dynamic_rendering |= suspend || (objects && draws());

  CheckWork(*this);
  CheckBuffers(*this);
  CheckMaking(*this);
  CheckRunning(*this);
}

}  // namespace vkplay
