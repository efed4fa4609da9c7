#include "agent/capture/probe_scope.h"

#include <algorithm>

#include "agent/capture/raced_memory.h"
#include "lib/record/buffer_places.h"
#include "lib/record/shared_access_event.h"

namespace shaderlog::agent {
namespace {

// Nearly every compute shader writes a buffer, so checking each dispatch would slow any long run.
constexpr uint64_t kDispatchesWithRacedBuffers = 64;

bool MayHaveUnracedWorkgroups(const Work& dispatch) {
  const auto [x, y, z] = dispatch.size;
  return dispatch.indirect || static_cast<double>(x) * y * z > 2 * kRacedWorkgroups;
}

}  // namespace

uint32_t ProbeScope::FlagsFor(const Command& command, CommandTag tag, const Slot* slot,
                              const TrackedSubmit& submit) {
  if (submit.filter != filter_) {
    filter_ = submit.filter;
    probes_ = *submit.probes;
    first_uses_.clear();
    dispatches_.clear();
    ExplainScope();
  }
  return TraceFlagsFor(command, slot) | RaceFlagsFor(command, tag);
}

void ProbeScope::ExplainScope() {
  if (probes_.trace && !filter_->TestsInvocations())
    notices_.Add("scope",
                 "the trace has only invocation 0, or one fragment, of a command; run --thread or --pixel "
                 "chooses others");
  if (probes_.trace && TracesOneFrame(*filter_))
    notices_.Add("scope", "the trace has only the first frame that covers the pixel; --frame chooses others");
}

uint32_t ProbeScope::TraceFlagsFor(const Command& command, const Slot* slot) {
  if (!probes_.trace) return 0;
  if (TracesOneFrame(*filter_)) return traced_frame_.MayHold(command.origin) ? Slot::kTraced : 0;
  bool is_traced = ChoosesCommands(*filter_);
  const Use use(*command.origin.submit, slot);
  for (const ShaderId shader : command.origin.context->shaders)
    is_traced |= first_uses_.try_emplace(shader, use).first->second == use;
  if (!is_traced) {
    if (!std::exchange(has_left_untraced_, true))
      notices_.Add(
          "scope",
          "the trace has only each shader's first command; run --dispatch or --frame chooses others");
    return 0;
  }
  return Slot::kTraced | (filter_->TestsInvocations() ? 0 : Slot::kOnlyFirstTraced);
}

uint32_t ProbeScope::RaceFlagsFor(const Command& command, CommandTag tag) {
  if (!probes_.checks.Has(Check::kRaces) || command.work.type != CommandType::kDispatch) return 0;
  uint32_t flags = 0;
  // A generated command may run any of several shaders.
  for (const ShaderId shader : command.origin.context->shaders) {
    const std::shared_ptr<const RacedMemory> memory = shaders_.RacedMemoryOf(shader);
    if (!memory) continue;
    if (tag.certainty() != CommandTag::Certainty::kExact) {
      notices_.Add("scope",
                   "races aren't looked for in a command buffer that is pending twice, whose runs can't be "
                   "told apart");
      return 0;
    }
    flags |= (memory->has_workgroup_events ? Slot::kRaced : 0) | BufferRaceFlagsFor(command, shader, *memory);
  }
  if (flags == 0 || filter_->TestsWorkgroups()) return flags;
  if (MayHaveUnracedWorkgroups(command.work) && !std::exchange(has_left_unraced_, true)) {
    notices_.Add("scope",
                 fmt::format("races are looked for in the first {0} workgroups of each dispatch and the "
                             "last {0}; run --workgroup chooses others",
                             kRacedWorkgroups));
  }
  return flags | Slot::kOnlyEndsRaced;
}

uint32_t ProbeScope::BufferRaceFlagsFor(const Command& command, ShaderId shader, const RacedMemory& memory) {
  if (!memory.has_buffers()) return 0;
  const bool inputs_overlap = command.buffer_places && command.buffer_places->inputs_overlap;
  if (ChoosesCommands(*filter_) || ++dispatches_[{shader, inputs_overlap}] <= kDispatchesWithRacedBuffers)
    return Slot::kRaced | Slot::kBuffersRaced | (inputs_overlap ? Slot::kInputsRaced : 0);
  if (!std::exchange(has_left_buffers_unraced_, true)) {
    notices_.Add("scope",
                 fmt::format("races on buffers are looked for in each shader's first {} dispatches; run "
                             "--dispatch or --frame chooses others",
                             kDispatchesWithRacedBuffers));
  }
  return 0;
}

}  // namespace shaderlog::agent
