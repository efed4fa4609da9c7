#include "agent/layer/watch/watcher.h"

#include <algorithm>

#include "agent/layer/watch/watched_submit.h"
#include "agent/link/process_safety.h"

namespace shaderlog::agent {

namespace {

// Attached to a recording: whether its latest dynamic render pass is to be resumed.
struct RenderingState {
  bool suspends = false;
};

void CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo* info) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  commands.next().CmdBeginRendering(handle, info);
  if (!commands.recording()) return;
  commands.recording()->attachments.FindOrAdd<RenderingState>().suspends =
      (info->flags & VK_RENDERING_SUSPENDING_BIT) != 0;
}

template <auto kNext, typename... Args>
void CmdEndRendering(VkCommandBuffer handle, Args... args) {
  const CommandBuffer& commands = CommandBuffer::Of(handle);
  (commands.next().*kNext)(handle, args...);
  if (!commands.recording() || commands.recording()->attachments.FindOrAdd<RenderingState>().suspends) return;
  Device& device = commands.device();
  device.Guard([&] { device.part<Watcher>().RecordSnapshots(commands); });
}

}  // namespace

void InstallWatcher(Device& device, const Instance& instance, const AgentOptions& options) {
  // With debug names, the program may ask for a watch at any time.
  if (options.watch.watches.empty() && !instance.names_objects) return;
  Resources& resources = Resources::Require(device);
  resources.MakeWritableBuffersCopyable();
  auto& watcher = device.AddPart<Watcher>(device, resources, options);
  device.AddObserver<SubmitObserver>(watcher);
  device.AddObserver<BufferObserver>(watcher);
  device.AddObserver<NameObserver>(watcher);
  device.capture().BeforeEnd([&watcher] { watcher.Finish(); });

  if (options.watch.every != WatchEvery::kDispatch) return;
  device.AddObserver<CommandObserver>(watcher);
  device.AddHooks(
      {SHADERLOG_HOOK(CmdBeginRendering),
       SHADERLOG_HOOK_AS(CmdEndRendering, &CmdEndRendering<&DeviceFunctions::CmdEndRendering>),
       SHADERLOG_HOOK_AS(
           CmdEndRendering2KHR,
           &CmdEndRendering<&DeviceFunctions::CmdEndRendering2KHR, const VkRenderingEndInfoKHR*>)});
  device.capture().notices().Add(
      "timing",
      "--watch-every dispatch serialises the dispatches and render passes that write a "
      "watched buffer, which can hide a race");
}

Watcher::Watcher(Device& device, const Resources& resources, const AgentOptions& options)
    : device_(device),
      resources_(resources),
      max_inline_bytes_(options.buffer_bytes),
      rules_(options.watch, buffers_, device.capture().notices()),
      staging_(device.driver()),
      commands_(device.driver()),
      reader_(device.capture(), "shaderlog-watch") {}

bool Watcher::is_active() const { return rules_.any() && !is_finished_ && !IsForkedChild(); }

void Watcher::Finish() {
  is_finished_ = true;
  reader_.Finish();
  rules_.ReportUnused();
}

void Watcher::OnWorkRecorded(CommandBuffer& commands, const Work& work) {
  // No copy is allowed inside a render pass, so draws wait for its end.
  if (work.type == CommandType::kDispatch || work.type == CommandType::kTraceRays) RecordSnapshots(commands);
}

void Watcher::OnRenderPassEnded(CommandBuffer& commands) { RecordSnapshots(commands); }

InlineSnapshots& Watcher::SnapshotsOf(Recording& recording) {
  auto& snapshots = recording.attachments.FindOrAdd<std::shared_ptr<InlineSnapshots>>();
  if (!snapshots) {
    snapshots = std::make_shared<InlineSnapshots>(rules_, resources_, staging_);
    std::erase_if(recorded_, [](const auto& other) { return other.expired(); });
    recorded_.push_back(snapshots);
  }
  return *snapshots;
}

void Watcher::RecordSnapshots(const CommandBuffer& commands) {
  if (!is_active()) return;
  const MutexLock lock(planning_mutex_);
  InlineSnapshots& snapshots = SnapshotsOf(*commands.recording());
  auto& [tracker, position, staging, copies, sources, holds] = snapshots;
  tracker.Follow(*commands.recording(), position);
  for (const Writes& writes : tracker.Take()) {
    if (writes.inline_copy != nullptr) continue;  // A secondary command buffer has copied it.
    if (staging.bytes() + writes.target.data.size > max_inline_bytes_) {
      device_.capture().notices().Add(
          "watch",
          fmt::format("a command buffer's snapshots have filled {}, so its later dispatches share one at "
                      "the end of their batch; raise --buffer-size",
                      FormatSize(max_inline_bytes_)));
      continue;
    }
    sources.insert(writes.target.data.buffer);
    if (writes.target.cursor) sources.insert(writes.target.cursor->buffer);
    copies.push_back(StagedTarget::Of(writes.target, staging));
    UsageRecorder(commands).Add(ResourceUsageLog::Marker{&snapshots, copies.size() - 1});
  }
  if (staging.has_planned())
    staging.Record(device_.next(), commands.handle(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

template <typename Batch>
void Watcher::AddSnapshots(SubmitCall& call, std::span<const Batch> batches) {
  std::unique_ptr<WatchedSubmit<Batch>> submit;
  WriteTracker tracker(rules_, resources_);
  for (size_t i = 0; i < batches.size(); ++i) {
    for (const auto& recording : call.recordings[i]) tracker.Expect(*recording);
    for (const auto& recording : call.recordings[i]) {
      WriteTracker::Position start;
      tracker.Follow(*recording, start);
    }
    std::vector<Writes> found = tracker.Take();
    if (found.empty()) continue;
    if (!submit) {
      submit = std::make_unique<WatchedSubmit<Batch>>(
          device_.next(), reader_, std::make_shared<SnapshotJob>(staging_, commands_, call.family), batches);
    }
    submit->AddSnapshots(i, std::move(found));
  }
  if (!submit) return;
  const WatchedSubmit<Batch>& added = *submit;
  call.listeners.push_back(std::move(submit));
  reader_.Add(added.job());
  call.batches = added.batches();
}

void Watcher::OnSubmit(SubmitCall& call) {
  if (!is_active()) return;
  reader_.AwaitRoom();
  try {
    std::visit(
        [&](auto batches) {
          const MutexLock lock(planning_mutex_);
          AddSnapshots(call, batches);
        },
        call.batches);
  } catch (const Error& error) {
    device_.capture().counters().NoteUncountedLoss();
    device_.capture().notices().Add("watch",
                                    fmt::format("a submit's watched buffers weren't read: {}", error.what()));
  }
}

// Snapshots aren't in shared memory, so they are read before the program can go on and crash.
void Watcher::OnSubmitsFinished(std::span<const uint64_t> submits, Clock::time_point deadline) {
  if (is_active()) reader_.AwaitRead(submits, deadline);
}

void Watcher::OnBufferCreated(VkBuffer buffer, const VkBufferCreateInfo& info, bool is_copyable) {
  const bool is_sparse = (info.flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) != 0;
  if (is_copyable) buffers_.Insert(buffer, std::make_shared<Buffer>(buffer, info.size, is_sparse));
}

void Watcher::OnBufferBound(VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize /*offset*/) {
  if (const auto state = buffers_.Find(buffer)) state->memory = memory;
}

void Watcher::OnBufferExposed(VkBuffer buffer) {
  if (const auto state = buffers_.Find(buffer)) state->is_exposed = true;
}

void Watcher::OnBufferNamed(VkBuffer buffer, std::string_view name) { rules_.Name(buffer, name); }

void Watcher::OnBufferDestroying(VkBuffer buffer, const Hold& hold) {
  const std::shared_ptr<Buffer> state = buffers_.Erase(buffer);
  if (!state) return;
  rules_.Forget(state);
  HoldWhileCopied(hold, [&](const Buffer& copied) { return &copied == state.get(); });
}

void Watcher::OnMemoryFreeing(VkDeviceMemory memory, const Hold& hold) {
  rules_.ForgetMemory(memory);
  HoldWhileCopied(hold, [&](const Buffer& copied) { return copied.memory == memory; });
}

// The watcher copies a buffer that a batch might write. If the batch doesn't in fact use it, the program is
// free to destroy it while that copy is pending, or is recorded in a command buffer that will run again. So
// each copy from a buffer that passes the test keeps the hold.
void Watcher::HoldWhileCopied(const Hold& hold, const std::function<bool(const Buffer&)>& test) {
  if (!rules_.any() || IsForkedChild()) return;
  const MutexLock lock(planning_mutex_);
  reader_.Hold(hold,
               [&](const Readback& job) { return static_cast<const SnapshotJob&>(job).CopiesAny(test); });
  const auto passes = [&](const std::shared_ptr<Buffer>& source) { return test(*source); };
  for (const auto& recorded : recorded_) {
    const std::shared_ptr<InlineSnapshots> snapshots = recorded.lock();
    if (snapshots && std::ranges::any_of(snapshots->sources, passes)) snapshots->holds.push_back(hold);
  }
}

}  // namespace shaderlog::agent
