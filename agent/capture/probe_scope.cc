#include "agent/capture/probe_scope.h"

#include <algorithm>

#include "lib/record/shared_access_event.h"

namespace shaderlog::agent {
namespace {

bool MayHaveUnracedWorkgroups(const Work& dispatch) {
  const auto [x, y, z] = dispatch.size;
  return dispatch.indirect || static_cast<double>(x) * y * z > kRacedWorkgroups;
}

}  // namespace

uint32_t ProbeScope::FlagsFor(const Command& command, CommandTag tag, const Slot* slot,
                              const TrackedSubmit& submit) {
  if (submit.filter != filter_) {
    filter_ = submit.filter;
    probes_ = *submit.probes;
    first_uses_.clear();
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
  const auto can_race = [&] {
    return std::ranges::any_of(command.origin.context->shaders,
                               [&](ShaderId shader) { return shaders_.RacedMemoryOf(shader) != nullptr; });
  };
  if (tag.certainty() != CommandTag::Certainty::kExact) {
    if (!can_race()) return 0;
    notices_.Add(
        "scope",
        "races aren't looked for in a command buffer that is pending twice, whose runs can't be told apart");
    return 0;
  }
  if (!filter_->workgroups.empty()) return Slot::kRaced;
  if (!has_left_unraced_ && MayHaveUnracedWorkgroups(command.work) && can_race()) {
    has_left_unraced_ = true;
    notices_.Add("scope", fmt::format("races are looked for in the first {} workgroups of each dispatch; run "
                                      "--workgroup chooses others",
                                      kRacedWorkgroups));
  }
  return Slot::kRaced | Slot::kOnlyEndsRaced;
}

}  // namespace shaderlog::agent
