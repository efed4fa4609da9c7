#include "agent/layer/outputs/summariser.h"

#include <atomic>
#include <optional>

#include "agent/layer/debug_utils/debug_utils.h"
#include "agent/layer/outputs/planner.h"
#include "agent/layer/outputs/reducer.h"
#include "agent/layer/resources/resources.h"
#include "agent/layer/submit/submit_observer.h"
#include "agent/link/process_safety.h"

namespace shaderlog::agent {
namespace {

// Attached to a recording: the compute pipeline or shader object that the driver has got last.
struct BoundCompute {
  void BindAgain(const CommandBuffer& commands) const {
    if (type == VK_OBJECT_TYPE_PIPELINE) {
      commands.next().CmdBindPipeline(commands.handle(), VK_PIPELINE_BIND_POINT_COMPUTE,
                                      reinterpret_cast<VkPipeline>(handle));
    } else {
      const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
      const auto shader = reinterpret_cast<VkShaderEXT>(handle);
      commands.next().CmdBindShadersEXT(commands.handle(), 1, &stage, &shader);
    }
  }

  VkObjectType type{};
  uint64_t handle = 0;
};

const StageShader* ComputeShaderOf(const ShaderSet* shaders) {
  if (shaders == nullptr || shaders->needs().shaders.empty()) return nullptr;
  const StageShader& first = shaders->needs().shaders.front();
  return first.stage == Stage::kCompute ? &first : nullptr;
}

// The device's part for --outputs. It records a reduction after each dispatch that may write a buffer, and
// says at each submit what those are to read. Thread-safe.
class OutputSummariser : public PipelineObserver,
                         public BindingObserver,
                         public CommandObserver,
                         public SubmitObserver,
                         public BufferObserver,
                         public NameObserver {
 public:
  OutputSummariser(Device& device, const AgentOptions& options)
      : device_(device),
        buffers_(device.part<AddressedBuffers>()),
        pool_(device.driver()),
        sites_(device.capture(), !options.no_modules),
        reader_(device.capture(), "shaderlog-sums") {}

  void Finish() {
    is_finished_ = true;
    reader_.Finish();
  }

 private:
  class PlannedSubmit : public SubmitListener {
   public:
    PlannedSubmit(OutputSummariser& owner, const SubmitCall& call)
        : owner_(owner), queue_(call.queue), recordings_(call.recordings) {}

    void OnTracked(const TrackedSubmit& tracked) override {
      if (tracked.awaits_launch) job_ = owner_.Plan(recordings_, tracked, queue_);
    }
    void OnSubmitted(VkResult result, const TrackedSubmit& tracked,
                     const std::shared_ptr<const Fence>& fence) override {
      if (!job_) return;
      for (const SummaryJob::Item& item : job_->items) {
        if (item.queue && result != VK_SUCCESS) item.queue->LoseStep();
      }
      owner_.reader_.OnSubmitted(job_, result, tracked, fence);
    }

   private:
    OutputSummariser& owner_;
    VkQueue queue_;
    const std::vector<Recordings> recordings_;
    std::shared_ptr<SummaryJob> job_;
  };

  bool is_active() const { return !is_finished_ && !IsForkedChild(); }

  void OnShaderUsed(ShaderId shader, const ShaderSource& source) override {
    if (source.stage != Stage::kCompute || writes_.Find(shader)) return;
    std::shared_ptr<const spirv::WrittenValues> writes;
    try {
      const spirv::Module module(source.code);
      writes = std::make_shared<spirv::WrittenValues>(
          WrittenValuesOf(module, FindEntryPoint(module, source.entry, source.stage)));
    } catch (const Error&) {
      return;  // Its dispatches say so.
    }
    for (const spirv::TypedBuffer& buffer : writes->buffers) {
      if (buffer.is_typed) continue;
      device_.capture().notices().Add(
          "outputs",
          fmt::format("--outputs reads set {}, binding {} of shader {:016x} as 32-bit words, padding "
                      "included, since its layout is untyped or too intricate",
                      buffer.set, buffer.binding, source.hash));
    }
    const MutexLock lock(planning_mutex_);  // A plan points into the entry, so that mustn't be replaced.
    if (!writes_.Find(shader)) writes_.Insert(shader, std::move(writes));
  }

  void OnBinding(CommandBuffer& commands, Binding& binding) override {
    if (ComputeShaderOf(binding.shaders.get()) == nullptr) return;
    commands.recording()->attachments.FindOrAdd<BoundCompute>() = {
        binding.shaders->needs().objects.at(0).type, binding.handle};
  }

  void OnWorkRecorded(CommandBuffer& commands, const Work& work) override {
    if (work.type != CommandType::kDispatch || !is_active()) return;
    const ShaderSet* shaders = commands.BoundFor(work.type);
    const StageShader* shader = ComputeShaderOf(shaders);
    const auto writes = shader != nullptr ? writes_.Find(shader->id) : nullptr;
    if (!writes || writes->buffers.empty()) return;
    // Push constants would invalidate the heaps and the push data.
    if (const PushLayout* layout = shaders->needs().push_layout; layout != nullptr && layout->is_push_data())
      return;
    Recording& recording = *commands.recording();
    const auto* bound = recording.attachments.Find<BoundCompute>();
    if (bound == nullptr) return;

    // All that can fail comes ahead of the first command.
    const Reducer& reducer = RequireReducer();
    const auto queue = std::make_shared<StepQueue>(
        pool_, recording.allows_simultaneous_use, commands.next().CmdBeginConditionalRenderingEXT != nullptr);
    recording.attachments.FindOrAdd<RecordedReductions>().queues[recording.steps.size() - 1] = queue;
    reducer.Record(commands.handle(), queue->current());
    bound->BindAgain(commands);
    commands.RestorePushConstants();
  }

  const Reducer& RequireReducer() {
    const MutexLock lock(reducer_mutex_);
    return reducer_ ? *reducer_ : reducer_.emplace(device_.driver());
  }

  void OnSubmit(SubmitCall& call) override {
    if (!is_active()) return;
    reader_.AwaitRoom();
    call.listeners.push_back(std::make_unique<PlannedSubmit>(*this, call));
  }

  // Returns null if the submit has nothing to summarise.
  std::shared_ptr<SummaryJob> Plan(const std::vector<Recordings>& batches, const TrackedSubmit& tracked,
                                   VkQueue queue) {
    auto job = std::make_shared<SummaryJob>(sites_);
    SummaryPlanner planner(
        {writes_, device_.part<Resources>().descriptors(), buffers_, device_.capture().shaders().Snapshot()},
        tracked, queue, *job);
    const MutexLock lock(planning_mutex_);
    for (const Recordings& batch : batches) {
      for (const auto& recording : batch) planner.Add(*recording);
    }
    if (job->items.empty()) return nullptr;
    reader_.Add(job);
    return job;
  }

  // Summaries aren't in shared memory, so they are read before the program can go on and crash.
  void OnSubmitsFinished(std::span<const uint64_t> submits, Clock::time_point deadline) override {
    if (is_active()) reader_.AwaitRead(submits, deadline);
  }

  void OnBufferCreated(VkBuffer buffer, const VkBufferCreateInfo& info, bool is_copyable) override {
    buffers_.Add(buffer, info.size, is_copyable);
  }
  void OnBufferBound(VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize /*offset*/) override {
    buffers_.Bind(buffer, memory);
  }
  void OnBufferNamed(VkBuffer buffer, std::string_view name) override { buffers_.Name(buffer, name); }
  void OnBufferDestroying(VkBuffer buffer, const Hold& hold) override {
    buffers_.Remove(buffer);
    HoldWhileRead(hold, [&](const SummaryJob& job) { return job.buffers.contains(buffer); });
  }
  void OnMemoryFreeing(VkDeviceMemory memory, const Hold& hold) override {
    buffers_.RemoveMemory(memory);
    HoldWhileRead(hold, [&](const SummaryJob& job) { return job.memories.contains(memory); });
  }

  // The program may destroy a bound buffer that its shaders don't in fact reach, while a reduction is
  // pending.
  void HoldWhileRead(const Hold& hold, const std::function<bool(const SummaryJob&)>& test) {
    if (IsForkedChild()) return;
    const MutexLock lock(planning_mutex_);
    reader_.Hold(hold, [&](const Readback& job) { return test(static_cast<const SummaryJob&>(job)); });
  }

  Device& device_;
  AddressedBuffers& buffers_;
  WritesByShader writes_;
  StagingPool pool_;
  Mutex reducer_mutex_;
  std::optional<Reducer> reducer_ GUARDED_BY(reducer_mutex_);  // Made for the first dispatch that needs it.
  SummarySites sites_;                                         // For the reader's thread.
  ReadbackReader reader_;
  std::atomic<bool> is_finished_ = false;
  // Held from when buffers are looked up until the reader has their job, so that none is destroyed in
  // between.
  Mutex planning_mutex_;
};

}  // namespace

void InstallOutputSummariser(Device& device, const AgentOptions& options) {
  if (!options.outputs) return;
  Resources::Require(device).MakeWritableBuffersAddressable();
  device.AddPart<AddressedBuffers>(device.driver());
  device.AddHooks(AddressedBuffers::AllocationHooks());
  auto& summariser = device.AddPart<OutputSummariser>(device, options);
  device.AddObserver<PipelineObserver>(summariser);
  device.AddObserver<BindingObserver>(summariser);
  device.AddObserver<CommandObserver>(summariser);
  device.AddObserver<SubmitObserver>(summariser);
  device.AddObserver<BufferObserver>(summariser);
  device.AddObserver<NameObserver>(summariser);
  device.capture().BeforeEnd([&summariser] { summariser.Finish(); });
  device.capture().notices().Add(
      "timing",
      "--outputs serialises the dispatches that write a buffer, which can hide a race between them");
}

}  // namespace shaderlog::agent
