#include "lib/debugger/replay.h"

#include <algorithm>

#include "lib/debugger/replayer.h"

namespace shaderlog::debugger {

std::string Message::Text() const {
  std::string text;
  site->format.AppendMessage(text, arguments);
  return text;
}

Replay::Replay(const ShaderCode& code, const Trace& trace) : code_(code), trace_(trace) {
  Replayer(*this).Run();
  if (events_.empty()) Fail("the start of its trace is missing");
  if (statements_.empty()) statements_.emplace_back();
  PlaceFindings();
  std::ranges::stable_sort(messages_, {}, &PlacedMessage::moment);
}

// A finding is logged as its invocation ends, and has only its line. It goes to the first instruction of that
// line whose result is the finding's first argument, such as the bad index. Failing that, it goes to the
// line's first run.
void Replay::PlaceFindings() {
  for (const Message& message : trace_.messages) {
    if (!message.site->check()) continue;
    const SourceLine& line = message.site->source;
    const auto& arguments = message.site->format.arguments();
    const std::span first(message.arguments.data(), arguments.empty() ? 0 : arguments.front().type.words());
    std::optional<Moment> placed;
    for (Moment moment = start(); moment < end(); ++moment) {
      const CodeInstruction& code = InstructionAt(moment);
      if (code.recorded == 0 || code.site->source != line) continue;
      const bool has_argument = std::ranges::equal(WordsOf(moment).first(code.value_words), first);
      if (has_argument || !placed) placed = moment;
      if (has_argument) break;
    }
    messages_.push_back({placed.value_or(end() - 1), &message});
  }
}

size_t Replay::FrameIndexOf(Moment event) const {
  const std::vector<CodeFrame>& frames = InstructionAt(event).frames;
  const Id inlined_at = calls_[events_[event].call].inlined_at;
  const auto found = std::ranges::find_if(
      frames, [&](const CodeFrame& frame) { return frame.position.inlined_at == inlined_at; });
  return found == frames.end() ? 0 : found - frames.begin();
}

std::span<const uint32_t> Replay::WordsOf(Moment event) const {
  const size_t first = events_[event].first_word;
  return std::span(trace_.words)
      .subspan(first, (event + 1 == end() ? words_used_ : events_[event + 1].first_word) - first);
}

size_t Replay::StatementAt(Moment moment) const {
  const auto after = std::ranges::upper_bound(statements_, moment, {}, &Statement::begin);
  return after == statements_.begin() ? 0 : after - statements_.begin() - 1;
}

Moment Replay::EndOf(size_t statement) const {
  return statement + 1 == statements_.size() ? end() : statements_[statement + 1].begin;
}

bool Replay::IsWithin(CallId call, CallId outer) const {
  while (calls_[call].depth > calls_[outer].depth) call = calls_[call].caller;
  return call == outer;
}

std::span<const Moment> Replay::ExecutionsOf(CodeIndex instruction) const {
  const auto found = executions_.find(instruction);
  return found == executions_.end() ? std::span<const Moment>() : found->second;
}

// Shaders don't recurse, so an id has one value at a time.
std::optional<Moment> Replay::DefinitionOf(Id id, Moment before) const {
  const std::optional<CodeIndex> instruction = code_.Find(id);
  if (!instruction) return std::nullopt;
  const std::span<const Moment> executions = ExecutionsOf(*instruction);
  for (auto after = std::ranges::lower_bound(executions, before); after != executions.begin(); --after) {
    if (!events_[after[-1]].is_call) return after[-1];
  }
  return std::nullopt;
}

std::optional<PlaceId> Replay::PlaceOf(Id pointer, Moment moment) const {
  if (const auto variable = variables_.find(pointer); variable != variables_.end()) return variable->second;
  const std::optional<Moment> event = DefinitionOf(pointer, moment);
  if (!event || !InstructionAt(*event).is_pointer || InstructionAt(*event).op() == spv::OpLoad)
    return std::nullopt;
  return events_[*event].link;
}

bool Replay::HasBarrierBetween(Moment first, Moment last) const {
  return std::ranges::lower_bound(barriers_, first) != std::ranges::lower_bound(barriers_, last);
}

size_t Replay::WorkgroupBarriersBefore(Moment moment) const {
  return std::ranges::lower_bound(workgroup_barriers_, moment) - workgroup_barriers_.begin();
}

Moment Replay::MomentOfWorkgroupBarrier(size_t count) const {
  return count == 0 ? 0 : count > workgroup_barriers_.size() ? end() : workgroup_barriers_[count - 1];
}

std::optional<Moment> Replay::MomentLike(const Replay& other, Moment moment) const {
  if (&other.code_ != &code_) return std::nullopt;
  if (moment == other.end()) return end();
  const Event& theirs = other.events_[moment];
  for (const Moment own : ExecutionsOf(theirs.instruction)) {
    if (events_[own].is_call == theirs.is_call && HasSameContext(events_[own], other, theirs)) return own;
  }
  return std::nullopt;
}

bool Replay::HasSameContext(const Event& own, const Replay& other, const Event& theirs) const {
  for (RoundId a = own.round, b = theirs.round; a != 0 || b != 0;
       a = rounds_[a].outer, b = other.rounds_[b].outer) {
    if (rounds_[a].number != other.rounds_[b].number || rounds_[a].header != other.rounds_[b].header)
      return false;
  }
  if (calls_[own.call].depth != other.calls_[theirs.call].depth) return false;
  for (CallId a = own.call, b = theirs.call; a != 0; a = calls_[a].caller, b = other.calls_[b].caller) {
    const Call& ours = calls_[a];
    const Call& their_call = other.calls_[b];
    if (ours.inlined_at != their_call.inlined_at ||
        (ours.inlined_at == 0 &&
         events_[ours.entered].instruction != other.events_[their_call.entered].instruction))
      return false;
  }
  return true;
}

}  // namespace shaderlog::debugger
