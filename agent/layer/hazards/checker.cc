#include "agent/layer/hazards/checker.h"

#include "agent/layer/dispatch/chain.h"
#include "agent/layer/hazards/checked_submit.h"
#include "agent/layer/hazards/touch_tables.h"

namespace shaderlog::agent {
namespace {

spirv::ResourceAccesses ReadAccesses(const ShaderSource& source) try {
  const spirv::Module module(source.code);
  return ResourceAccessesOf(module, FindEntryPoint(module, source.entry, source.stage));
} catch (const Error&) {
  return {.unchecked = {Unchecked::kUnknownCode}};
}

template <typename Info>
std::shared_ptr<std::vector<SubpassDependency>> DependenciesOf(const Info& info) {
  auto dependencies = std::make_shared<std::vector<SubpassDependency>>();
  for (const auto& given : std::span(info.pDependencies, info.dependencyCount)) {
    const auto add = [&](const auto& masks) {
      dependencies->push_back({given.srcSubpass,
                               given.dstSubpass,
                               {masks.srcStageMask, masks.srcAccessMask},
                               {masks.dstStageMask, masks.dstAccessMask}});
    };
    const VkMemoryBarrier2* wider = nullptr;
    if constexpr (requires { given.pNext; })
      wider = FindInChain<VkMemoryBarrier2>(given.pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2);
    if (wider != nullptr) {
      add(*wider);
    } else {
      add(given);
    }
  }
  return dependencies;
}

// Attached to a recording: the latest subpass that it has entered.
struct CurrentSubpass {
  VkRenderPass pass = VK_NULL_HANDLE;
  uint32_t subpass = 0;
};

CurrentSubpass& SubpassOf(const CommandBuffer& commands) {
  return commands.recording()->attachments.FindOrAdd<CurrentSubpass>();
}

}  // namespace

void InstallHazardChecker(Device& device, const AgentOptions& options) {
  if (!options.probes.checks.Has(Check::kHazards)) return;
  Resources& resources = Resources::Require(device);
  resources.TrackEveryAccess();
  auto& checker = device.AddPart<HazardChecker>(device.capture(), resources, device.part<Pipelines>().slots);
  device.AddObserver<PipelineObserver>(checker);
  device.AddObserver<CommandObserver>(checker);
  device.AddObserver<SubmitObserver>(checker);
  device.AddObserver<BufferObserver>(checker);
  device.AddObserver<NameObserver>(checker);
  device.AddHooks(ImageHooks());
  device.AddHooks(SynchronizationHooks());
  device.AddHooks(UntrackedCommandHooks(device));
  device.capture().BeforeEnd([&checker] { checker.Finish(); });
}

HazardChecker::HazardChecker(Capture& capture, const Resources& resources, SlotPool& slots)
    : capture_(capture),
      resources_(resources),
      slots_(slots),
      reporter_(capture),
      check_(std::bind_front(&HazardReporter::Report, &reporter_),
             std::bind_front(&HazardReporter::Hold, &reporter_)) {}

void HazardChecker::OnShaderUsed(ShaderId shader, const ShaderSource& source) {
  const MutexLock lock(shaders_mutex_);
  if (shaders_.contains(shader)) return;
  ShaderAccesses read{shader, source.stage, source.hash};
  {
    const MutexUnlock unlock(shaders_mutex_);  // Or submits would wait while the module is read.
    read.accesses = std::make_shared<spirv::ResourceAccesses>(ReadAccesses(source));
  }
  shaders_.try_emplace(shader, std::move(read));
}

ShaderAccesses HazardChecker::AccessesOf(ShaderId shader) const {
  const MutexLock lock(shaders_mutex_);
  return shaders_.at(shader);
}

void HazardChecker::OnRenderPassCreated(VkRenderPass pass, const VkRenderPassCreateInfo& info) {
  render_passes_.Insert(pass, DependenciesOf(info));
}

void HazardChecker::OnRenderPass2Created(VkRenderPass pass, const VkRenderPassCreateInfo2& info) {
  render_passes_.Insert(pass, DependenciesOf(info));
}

void HazardChecker::OnRenderPassDestroying(VkRenderPass pass) { render_passes_.Erase(pass); }

void HazardChecker::BeginRenderPass(const CommandBuffer& commands, VkRenderPass pass) const {
  if (!commands.recording()) return;
  SubpassOf(commands).pass = pass;
  EnterSubpass(commands, 0);
}

void HazardChecker::NextSubpass(const CommandBuffer& commands) const {
  if (commands.recording()) EnterSubpass(commands, SubpassOf(commands).subpass + 1);
}

// Several threads may submit a recording at once, so it gets its attachment now.
void HazardChecker::OnWorkRecorded(CommandBuffer& commands, const Work& /*work*/) {
  Recording& recording = *commands.recording();
  if (recording.logs && recording.attachments.Find<std::shared_ptr<TouchTables>>() == nullptr)
    recording.attachments.Add<std::shared_ptr<TouchTables>>(std::make_shared<TouchTables>(slots_));
}

void HazardChecker::OnRenderPassEnded(CommandBuffer& commands) {
  EnterSubpass(commands, VK_SUBPASS_EXTERNAL);
}

void HazardChecker::EnterSubpass(const CommandBuffer& commands, uint32_t subpass) const {
  CurrentSubpass& current = SubpassOf(commands);
  current.subpass = subpass;
  const auto dependencies = render_passes_.Find(current.pass);
  if (!dependencies) return;
  ResourceUsageLog::Synchronization entry{BarrierKind::kSubpass};
  for (const auto& [from, to, source, target] : *dependencies) {
    if (to == subpass && from != to) entry.barriers.push_back({source, target});
  }
  if (!entry.barriers.empty()) UsageRecorder(commands).AddOperation(std::move(entry));
}

void HazardChecker::OnBufferCreated(VkBuffer buffer, const VkBufferCreateInfo& info, bool /*is_copyable*/) {
  buffers_.Add(buffer, info.size);
}

void HazardChecker::OnBufferBound(VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset) {
  buffers_.Bind(buffer, memory, offset);
}

void HazardChecker::OnBufferNamed(VkBuffer buffer, std::string_view name) { buffers_.Name(buffer, name); }

void HazardChecker::OnImageNamed(VkImage image, std::string_view name) { images_.Name(image, name); }

void HazardChecker::OnSubmit(SubmitCall& call) {
  call.listeners.push_back(std::make_unique<CheckedSubmit>(*this, call));
}

void HazardChecker::NoteUnchecked(const ShaderAccesses* shader, Unchecked what) {
  const MutexLock lock(shaders_mutex_);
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

void HazardChecker::NoteUnchecked(std::string_view commands) {
  capture_.notices().Add("check", fmt::format("hazards: the accesses of {} are unchecked", commands));
}

HazardChecker::QueueState& HazardChecker::StateOf(VkQueue queue) {
  return queues_.try_emplace(queue, QueueState{2 * queues_.size(), 2 * queues_.size() + 1}).first->second;
}

Footprint HazardChecker::TakeBarriers(VkQueue queue) {
  const MutexLock lock(mutex_);
  return std::exchange(StateOf(queue).barriers, {});
}

void HazardChecker::Submit(VkQueue queue, std::vector<QueuedBatch> batches, Footprint last_barriers,
                           std::shared_ptr<const TouchEvidence> evidence) {
  const MutexLock lock(mutex_);
  QueueState& state = StateOf(queue);
  state.barriers = std::move(last_barriers);
  check_.Submit(state.index, std::move(batches), std::move(evidence));
}

void HazardChecker::OnLaunched(TouchEvidence& evidence, std::shared_ptr<const Fence> fence) {
  const MutexLock lock(mutex_);
  evidence.fence = std::move(fence);
  check_.CatchUp();
}

// The layer's fence follows the program's closely. Waiting for it has the findings out before the program
// goes on.
void HazardChecker::OnSubmitsFinished(std::span<const uint64_t> submits, Clock::time_point deadline) {
  const MutexLock lock(mutex_);
  for (const std::shared_ptr<const Fence>& fence : check_.FencesOf(submits)) {
    const MutexUnlock unlock(mutex_);
    fence->Wait(std::max(deadline - Clock::now(), Clock::duration::zero()));
  }
  check_.CatchUp();
}

void HazardChecker::BindSparse(VkQueue queue, std::vector<QueuedBatch> batches) {
  const MutexLock lock(mutex_);
  check_.Submit(StateOf(queue).sparse_index, std::move(batches));
}

void HazardChecker::OnTimelineCreated(VkSemaphore semaphore, uint64_t value) {
  const MutexLock lock(mutex_);
  check_.Apply(
      [=](SemaphoreScheduler& scheduler) { scheduler.AddTimeline(IdOf<SemaphoreId>(semaphore), value); });
}

void HazardChecker::OnSignalFromHost(VkSemaphore semaphore, uint64_t value) {
  const MutexLock lock(mutex_);
  check_.Apply(
      [=](SemaphoreScheduler& scheduler) { scheduler.SignalFromHost(IdOf<SemaphoreId>(semaphore), value); });
}

void HazardChecker::OnTimelineReached(VkSemaphore semaphore, uint64_t value) {
  const MutexLock lock(mutex_);
  if (check_.Apply([=](SemaphoreScheduler& scheduler) {
        return scheduler.Reached(IdOf<SemaphoreId>(semaphore), value);
      }))
    ListHostWait();
}

void HazardChecker::OnFenceSignalled(VkFence fence) { OnSignalled(IdOf<FenceId>(fence)); }

void HazardChecker::OnSignalled(FenceId fence) {
  const MutexLock lock(mutex_);
  if (check_.Apply([=](SemaphoreScheduler& scheduler) { return scheduler.Signalled(fence); })) ListHostWait();
}

void HazardChecker::OnEventSeenSet(VkEvent event) {
  const MutexLock lock(mutex_);
  if (check_.Apply([=](SemaphoreScheduler& scheduler) { return scheduler.Signalled(IdOf<EventId>(event)); }))
    ListHostWait();
}

// The specification defines it as a wait for fences that follow the queue's work.
void HazardChecker::OnIdleWait(VkQueue queue, IdleWait& wait) {
  const MutexLock lock(mutex_);
  const QueueState& state = StateOf(queue);
  for (const QueueIndex index : {state.index, state.sparse_index}) {
    const FenceId fence{~++idle_waits_};  // No handle is that high.
    check_.Submit(index, {QueuedBatch{.fence = fence}});
    wait.on_idle.emplace_back([this, fence] { OnSignalled(fence); });
  }
}

void HazardChecker::ListHostWait() {
  for (auto& [queue, state] : queues_) state.barriers.Add(ListedBarrier{BarrierKind::kHostWait});
}

// A program may destroy a buffer only when the GPU is done with it, so its accesses have finished.
void HazardChecker::OnBufferDestroying(VkBuffer buffer, const Hold& /*hold*/) {
  const uint64_t number = buffers_.Remove(buffer);
  const MutexLock lock(mutex_);
  const auto uses_it = [number](const Access& access) {
    return access.info->bound.shape == PlacedPart::Shape::kBuffer && access.info->bound.part.number == number;
  };
  check_.Apply([=](SemaphoreScheduler& scheduler) { scheduler.accesses().RetireIf(uses_it); });
}

void HazardChecker::OnImageDestroying(VkImage image) {
  const std::optional<uint64_t> memory = images_.Remove(image);
  if (!memory) return;
  const MutexLock lock(mutex_);
  const auto uses_it = [memory](const Access& access) { return access.range.memory == memory; };
  check_.Apply([=](SemaphoreScheduler& scheduler) { scheduler.accesses().RetireIf(uses_it); });
}

void HazardChecker::OnEventDestroying(VkEvent event) {
  const MutexLock lock(mutex_);
  check_.Apply([=](SemaphoreScheduler& scheduler) { scheduler.Forget(IdOf<EventId>(event)); });
}

void HazardChecker::OnFenceDestroying(VkFence fence) {
  const MutexLock lock(mutex_);
  check_.Apply([=](SemaphoreScheduler& scheduler) { scheduler.Forget(IdOf<FenceId>(fence)); });
}

void HazardChecker::OnSemaphoreDestroying(VkSemaphore semaphore) {
  const MutexLock lock(mutex_);
  check_.Apply([=](SemaphoreScheduler& scheduler) { scheduler.Forget(IdOf<SemaphoreId>(semaphore)); });
}

void HazardChecker::Finish() {
  const MutexLock lock(mutex_);
  check_.Finish();
  if (check_.late().has_skipped_any()) {
    capture_.notices().Add("check",
                           "hazards: some submits are unchecked, since they waited for a timeline value that "
                           "the program wasn't seen to signal");
  }
  if (check_.late().accesses().has_dropped_any()) {
    capture_.notices().Add(
        "check", fmt::format("hazards: over {} accesses came between two host waits, so later commands are "
                             "unchecked against the oldest",
                             Grouped(AccessTracker::kMaxAccesses)));
  }
}

}  // namespace shaderlog::agent
