#include "agent/layer/hazards/checker.h"

#include "agent/layer/hazards/witness.h"

namespace shaderlog::agent {
namespace {

spirv::BufferAccesses AccessesOf(const ShaderSource& source) try {
  const spirv::Module module(source.code);
  return BufferAccessesOf(module, FindEntryPoint(module, source.entry, source.stage));
} catch (const Error&) {
  return {.unchecked = {Unchecked::kUnknownCode}};
}

}  // namespace

HazardChecker::HazardChecker(Capture& capture)
    : capture_(capture),
      reporter_(capture),
      schedule_([this](std::span<const Hazard> hazards) { reporter_.Report(hazards); }) {}

Accessor HazardChecker::Inspect(ShaderId shader, const ShaderSource& source) {
  const std::lock_guard lock(shaders_mutex_);
  Accessor& known = shaders_[shader];
  if (!known.accesses)
    known = {shader, source.stage, source.hash, std::make_shared<spirv::BufferAccesses>(AccessesOf(source))};
  return known;
}

void HazardChecker::NoteUnchecked(const Accessor* shader, Unchecked what) {
  const std::lock_guard lock(shaders_mutex_);
  if (!noted_.emplace(shader != nullptr ? shader->shader : ShaderId(), what).second) return;
  // A run has room for few notices, and a bindless renderer has such accesses in every shader.
  const auto is_same = [&](const auto& noted) { return noted.second == what; };
  constexpr ptrdiff_t kMaxNamed = 4;
  const bool is_named = shader != nullptr && std::ranges::count_if(noted_, is_same) <= kMaxNamed;
  const std::string where = is_named ? fmt::format("the {} shader {}", kStageNames[shader->stage],
                                                   Shader{.hash = shader->hash}.HashText())
                                     : "the commands that 'shaderlog dispatches -v' marks";
  capture_.notices().Add("check", fmt::format("hazards: {} are unchecked in {}", Describe(what), where));
}

HazardChecker::QueueState& HazardChecker::StateOf(VkQueue queue) {
  return queues_.try_emplace(queue, QueueState{queues_.size()}).first->second;
}

Footprint HazardChecker::TakeBarriers(VkQueue queue) {
  const std::lock_guard lock(mutex_);
  return std::exchange(StateOf(queue).barriers, {});
}

void HazardChecker::Submit(VkQueue queue, std::vector<QueuedBatch> batches, Footprint last_barriers) {
  const std::lock_guard lock(mutex_);
  QueueState& state = StateOf(queue);
  state.barriers = std::move(last_barriers);
  for (QueuedBatch& batch : batches) schedule_.Submit(state.index, std::move(batch));
}

void HazardChecker::AddTimeline(VkSemaphore semaphore, uint64_t value) {
  const std::lock_guard lock(mutex_);
  schedule_.AddTimeline(IdOf<SemaphoreId>(semaphore), value);
}

void HazardChecker::SignalFromHost(VkSemaphore semaphore, uint64_t value) {
  const std::lock_guard lock(mutex_);
  schedule_.SignalFromHost(IdOf<SemaphoreId>(semaphore), value);
}

void HazardChecker::Reached(VkSemaphore semaphore, uint64_t value) {
  const std::lock_guard lock(mutex_);
  if (schedule_.Reached(IdOf<SemaphoreId>(semaphore), value)) ListHostWait();
}

void HazardChecker::Signalled(VkFence fence) {
  const std::lock_guard lock(mutex_);
  if (schedule_.Signalled(IdOf<FenceId>(fence))) ListHostWait();
}

void HazardChecker::Signalled(VkEvent event) {
  const std::lock_guard lock(mutex_);
  if (schedule_.Signalled(IdOf<EventId>(event))) ListHostWait();
}

void HazardChecker::Idle(VkQueue queue) {
  const std::lock_guard lock(mutex_);
  schedule_.Idle(StateOf(queue).index);
  ListHostWait();
}

void HazardChecker::DeviceIdle() {
  const std::lock_guard lock(mutex_);
  for (const auto& [queue, state] : queues_) schedule_.Idle(state.index);
  ListHostWait();
}

void HazardChecker::ListHostWait() {
  for (auto& [queue, state] : queues_) state.barriers.Add(ListedBarrier{BarrierKind::kHostWait});
}

// A program may destroy only what the GPU is done with, however it knows that.
void HazardChecker::Forget(VkBuffer buffer) {
  const uint64_t number = buffers.Remove(buffer);
  const std::lock_guard lock(mutex_);
  schedule_.ordering().RetireIf(
      [&](const Access& access) { return access.witness->bound.part.number == number; });
}

void HazardChecker::Forget(VkEvent event) {
  const std::lock_guard lock(mutex_);
  schedule_.Forget(IdOf<EventId>(event));
}

void HazardChecker::Forget(VkFence fence) {
  const std::lock_guard lock(mutex_);
  schedule_.Forget(IdOf<FenceId>(fence));
}

void HazardChecker::Forget(VkSemaphore semaphore) {
  const std::lock_guard lock(mutex_);
  schedule_.Forget(IdOf<SemaphoreId>(semaphore));
}

void HazardChecker::Finish() {
  const std::lock_guard lock(mutex_);
  if (schedule_.has_skipped_any()) {
    capture_.notices().Add("check",
                           "hazards: some submits are unchecked, since they waited for a timeline value that "
                           "the program wasn't seen to signal");
  }
  if (schedule_.ordering().has_dropped_any()) {
    capture_.notices().Add(
        "check", fmt::format("hazards: over {} accesses came between two host waits, so later commands are "
                             "unchecked against the oldest",
                             Grouped(AccessTracker::kMaxAccesses)));
  }
}

}  // namespace shaderlog::agent
