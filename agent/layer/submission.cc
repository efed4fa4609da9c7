#include "agent/layer/submission.h"

#include <atomic>
#include <cstring>

#include "lib/filter/selection.h"
#include "lib/packet/packet_decoder.h"

namespace shaderlog::agent {
namespace {

// For a slot that an earlier submit is reading: each field changes in one step, and the gate after
// those that it leads to.
void Amend(Slot& slot, const Slot& orders, uint32_t turn, bool is_cpu) {
  std::atomic_ref(slot.gpu_filter_addresses[turn]).store(orders.gpu_filter_addresses[turn]);
  if (orders.gate != 0) {
    std::atomic_ref(slot.log_address).store(orders.log_address);
    std::atomic_ref(slot.tag).store(orders.tag);
  }
  std::atomic_ref(slot.gate).store(orders.gate);
  // A GPU's cache could show an old address beside a later gate, once that sieve is gone. A CPU's can't, but
  // its shaders may be halfway through reading it.
  if (!is_cpu)
    std::atomic_ref(slot.gpu_filter_addresses[1 - turn]).store(orders.gpu_filter_addresses[1 - turn]);
}

Slot OrdersFor(const Command& command, CommandTag tag, const TrackedSubmit& ticket,
               const GpuFilterPool::Place& sieve) {
  Slot orders{ticket.log_address, tag.bits(), 0, {sieve.address, sieve.address}, command.work.first_group};
  const Filter& filter = *ticket.filter;
  const bool is_wanted = tag.certainty() == CommandTag::Certainty::kExact
                             ? MatchesOrigin(filter, command.origin)
                             : MatchesOrigin(filter, VouchedFor(tag, command.origin));
  if (ticket.log_address == 0 || !is_wanted) return orders;
  orders.gate = Slot::kOpen;
  if (!sieve.applies) return orders;
  orders.gate |= Slot::kFiltered | (sieve.turn != 0 ? Slot::kSecondGpuFilter : 0);
  if (std::ranges::count(filter.shaders, command.origin.context->pipeline) != 0)
    orders.gate |= Slot::kPipelineIsNamed;
  return orders;
}

}  // namespace

void Submission::Add(Recording& recording) {
  Use& use = uses_[&recording];
  ++use.times;
  if (commands_.empty()) commands_.reserve(recording.steps.size());
  if (slots_.empty() && recording.logs) slots_.reserve(recording.steps.size());
  for (const Recording::Step& step : recording.steps) {
    if (const auto* run = std::get_if<Recording::Run>(&step)) {
      AddRun(*run, use);
    } else if (const auto* execute = std::get_if<Recording::Execute>(&step)) {
      Add(*execute->secondary);
    } else if (const auto* begin = std::get_if<Recording::BeginLabel>(&step)) {
      queue_.command_labels.Begin(begin->name);
      context_.reset();
    } else {
      queue_.command_labels.End();
      context_.reset();
    }
  }
}

void Submission::Attach(std::span<const std::shared_ptr<const Footprint>> footprints) {
  for (size_t i = 0; i < footprints.size(); ++i) commands_.at(i).footprint = footprints[i];
}

void Submission::AddRun(const Recording::Run& run, const Use& use) {
  if (context_ == nullptr || context_program_ != run.program) {
    context_ = ContextFor(run.program);
    context_program_ = run.program;
  }
  if (run.slot != nullptr) slots_.push_back({run.slot, commands_.size(), &use});
  commands_.push_back({{.context = context_}, run.work});
}

std::shared_ptr<const Context> Submission::ContextFor(const Program* program) const {
  std::shared_ptr<const Context> plain = program != nullptr ? program->context() : EmptyContext();
  std::vector<std::string> labels = queue_.queue_labels.names();
  std::ranges::copy(queue_.command_labels.names(), std::back_inserter(labels));
  if (labels.empty()) return plain;
  labels.resize(std::min(labels.size(), kMaxLabelDepth));
  return std::make_shared<Context>(Context{plain->pipeline, plain->shaders, std::move(labels)});
}

TrackedSubmit Submission::Begin() {
  const std::lock_guard lock(device_.submit_mutex);
  const std::vector<uint64_t> overlapped = FindOverlaps();
  TrackedSubmit ticket = device_.capture.submit_tracker().Begin(std::move(commands_), logs_, overlapped);
  if (!device_.driver.traits.presents) device_.capture.submit_tracker().EndFrame();
  if (logs_) FillSlots(ticket);
  for (const auto& [recording, use] : uses_) {
    if (logs_ && recording->allows_simultaneous_use) recording->pending_in.push_back(ticket.submit);
  }
  return ticket;
}

// Without simultaneous use, a recording can't be submitted until its last run is over.
std::vector<uint64_t> Submission::FindOverlaps() {
  std::vector<uint64_t> overlapped;
  for (auto& [recording, use] : uses_) {
    std::erase_if(recording->pending_in,
                  [&](uint64_t submit) { return !device_.capture.submit_tracker().IsPending(submit); });
    use.is_pending_elsewhere = !recording->pending_in.empty();
    overlapped.insert(overlapped.end(), recording->pending_in.begin(), recording->pending_in.end());
  }
  return overlapped;
}

void Submission::FillSlots(const TrackedSubmit& ticket) const {
  using enum CommandTag::Certainty;
  const GpuFilterPool::Place sieve = device_.gpu_filters.For(ticket, device_.capture);
  for (const auto& [slot, command, recording] : slots_) {
    const auto certainty = recording->is_pending_elsewhere ? kSameRecording
                           : recording->times > 1          ? kSameSubmit
                                                           : kExact;
    const CommandTag tag(ticket.first_dispatch + command, certainty);
    Slot orders = OrdersFor((*ticket.commands)[command], tag, ticket, sieve);
    if (orders.gate != 0)
      orders.gate |=
          device_.capture.probe_scope().GateFor((*ticket.commands)[command], tag, slot, ticket.filter);
    if (recording->is_pending_elsewhere) {
      Amend(*slot, orders, sieve.turn, device_.driver.traits.is_cpu);
    } else {
      // Whole, and with no atomic operation in between, neighbouring slots cross the bus together.
      std::memcpy(slot, &orders, sizeof orders);
    }
  }
}

}  // namespace shaderlog::agent
