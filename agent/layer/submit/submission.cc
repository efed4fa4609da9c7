#include "agent/layer/submit/submission.h"

#include <atomic>
#include <cstring>

#include "lib/filter/names.h"
#include "lib/filter/selection.h"
#include "lib/packet/packet_decoder.h"

namespace shaderlog::agent {
namespace {

// Updates a slot that an earlier submit is still reading. Each field changes atomically, and the flags change
// after the fields that they enable.
void UpdateInUse(Slot& slot, const Slot& wanted, uint32_t turn, bool is_cpu) {
  std::atomic_ref(slot.gpu_filter_addresses[turn]).store(wanted.gpu_filter_addresses[turn]);
  if (wanted.flags != 0) {
    std::atomic_ref(slot.log_address).store(wanted.log_address);
    std::atomic_ref(slot.tag).store(wanted.tag);
  }
  std::atomic_ref(slot.flags).store(wanted.flags);
  // A GPU's cache could show an old address beside later flags, once that GPU filter is gone. A CPU's can't,
  // but its shaders may be halfway through reading it.
  if (!is_cpu)
    std::atomic_ref(slot.gpu_filter_addresses[1 - turn]).store(wanted.gpu_filter_addresses[1 - turn]);
}

Slot SlotFor(const Command& command, CommandTag tag, const TrackedSubmit& tracked,
             const GpuFilterPool::Place& gpu_filter) {
  Slot wanted{
      tracked.log_address, tag.bits(), 0, {gpu_filter.address, gpu_filter.address}, command.work.first_group};
  const Filter& filter = *tracked.filter;
  const bool is_wanted = tag.certainty() == CommandTag::Certainty::kExact
                             ? MatchesOrigin(filter, command.origin)
                             : MatchesOrigin(filter, KnownPartOf(tag, command.origin));
  if (tracked.log_address == 0 || !is_wanted) return wanted;
  wanted.flags = Slot::kOpen;
  if (!gpu_filter.applies) return wanted;
  wanted.flags |= Slot::kFiltered | (gpu_filter.turn != 0 ? Slot::kSecondGpuFilter : 0);
  const auto names_pipeline = [&](const std::string& text) {
    return MatchesName(text, command.origin.context->pipeline);
  };
  if (std::ranges::any_of(filter.shaders, names_pipeline)) wanted.flags |= Slot::kPipelineIsNamed;
  return wanted;
}

}  // namespace

void Submission::Add(Recording& recording) {
  Use& use = uses_[&recording];
  ++use.times;
  recording.was_submitted.store(true, std::memory_order_relaxed);
  if (commands_.empty()) commands_.reserve(recording.steps.size());
  if (slots_.empty() && recording.logs) slots_.reserve(recording.steps.size());
  for (const Recording::Step& step : recording.steps) {
    if (const auto* action = std::get_if<Recording::Action>(&step)) {
      AddAction(*action, use);
    } else if (const auto* execute = std::get_if<Recording::Execute>(&step)) {
      Add(*execute->secondary);
    } else if (const auto* begin = std::get_if<Recording::BeginLabel>(&step)) {
      command_labels_.Begin(begin->name);
      context_.reset();
    } else {
      command_labels_.End();
      context_.reset();
    }
  }
}

void Submission::AddAction(const Recording::Action& action, const Use& use) {
  if (context_ == nullptr || context_shaders_ != action.shaders) {
    context_ = ContextFor(action.shaders);
    context_shaders_ = action.shaders;
  }
  if (action.slot != nullptr)
    slots_.push_back({action.slot, commands_.size(), &use, &action.shaders->needs()});
  commands_.push_back({{.context = context_}, action.work});
}

std::shared_ptr<const Context> Submission::ContextFor(const ShaderSet* shaders) const {
  std::shared_ptr<const Context> plain = shaders != nullptr ? shaders->context() : EmptyContext();
  std::vector<std::string> labels = queue_labels_.names();
  std::ranges::copy(command_labels_.names(), std::back_inserter(labels));
  if (labels.empty()) return plain;
  labels.resize(std::min(labels.size(), kMaxLabelDepth));
  return std::make_shared<Context>(Context{plain->pipeline, plain->shaders, std::move(labels)});
}

TrackedSubmit Submission::Begin() {
  Queues& queues = device_.part<Queues>();
  const MutexLock lock(queues.submit_mutex);
  const std::vector<uint64_t> overlapped = FindOverlaps();
  if (logs_) device_.capture().capture_filter().FollowSites(device_.capture().link());
  TrackedSubmit tracked = device_.capture().submit_tracker().Begin(std::move(commands_), logs_, overlapped);
  if (!device_.driver().traits.presents) device_.capture().submit_tracker().EndFrame();
  if (logs_) FillSlots(tracked, queues.gpu_filters.For(tracked, device_.capture()));
  for (const auto& [recording, use] : uses_) {
    if (logs_ && recording->allows_simultaneous_use) recording->pending_in.push_back(tracked.submit);
  }
  return tracked;
}

// Without simultaneous use, a recording can't be submitted until its last execution is over.
std::vector<uint64_t> Submission::FindOverlaps() {
  std::vector<uint64_t> overlapped;
  for (auto& [recording, use] : uses_) {
    std::erase_if(recording->pending_in,
                  [&](uint64_t submit) { return !device_.capture().submit_tracker().IsPending(submit); });
    use.is_pending_elsewhere = !recording->pending_in.empty();
    overlapped.insert(overlapped.end(), recording->pending_in.begin(), recording->pending_in.end());
  }
  return overlapped;
}

void Submission::FillSlots(const TrackedSubmit& tracked, const GpuFilterPool::Place& gpu_filter) const {
  using enum CommandTag::Certainty;
  for (const auto& [slot, command, recording, needs] : slots_) {
    const auto certainty = recording->is_pending_elsewhere ? kSameRecording
                           : recording->times > 1          ? kSameSubmit
                                                           : kExact;
    const CommandTag tag(tracked.first_dispatch + command, certainty);
    Slot wanted = SlotFor((*tracked.commands)[command], tag, tracked, gpu_filter);
    // Its probes may have been cleared since it was recorded, or have yet to come into force.
    if (!needs->LogsUnder(*tracked.probes)) wanted.flags = 0;
    if (wanted.flags != 0 && needs->IsProbedUnder(*tracked.probes))
      wanted.flags |=
          device_.capture().probe_scope().FlagsFor((*tracked.commands)[command], tag, slot, tracked);
    if (recording->is_pending_elsewhere) {
      UpdateInUse(*slot, wanted, gpu_filter.turn, device_.driver().traits.is_cpu);
    } else {
      // Whole, and with no atomic operation in between, neighbouring slots cross the bus together.
      std::memcpy(slot, &wanted, sizeof wanted);
    }
  }
}

}  // namespace shaderlog::agent
