#include "lib/debugger/session.h"

#include <algorithm>

#include "lib/debugger/effects.h"

namespace shaderlog::debugger {
namespace {

using Reason = Stop::Reason;

// Returns the moment at which a motion ends, unless something stops it sooner.
Moment GoalOf(const Replay& replay, Moment from, Motion motion, Direction direction) {
  const bool is_forward = direction == Direction::kForward;
  const Moment limit = is_forward ? replay.end() : replay.start();
  const CallId call = Frame::At(replay, from).call();
  if (motion == Motion::kContinue || (motion == Motion::kFinish && call == 0)) return limit;
  if (motion == Motion::kFinish)
    return is_forward ? replay.calls()[call].end : std::max(replay.calls()[call].entered, limit);
  const std::vector<Statement>& statements = replay.statements();
  const uint32_t line = Frame::At(replay, from).line();
  for (size_t next = replay.StatementAt(from); next < statements.size(); is_forward ? ++next : --next) {
    const Statement& statement = statements[next];
    const bool is_ahead = is_forward ? statement.begin > from : statement.begin < from;
    if (motion == Motion::kUntil && line != 0 && replay.CallOf(next) == call &&
        replay.FrameOf(statement.begin).position.line <= line)
      continue;
    if (is_ahead && !statement.resumes &&
        (motion == Motion::kStep || replay.IsWithin(call, replay.CallOf(next))))
      return statement.begin;
  }
  return limit;
}

}  // namespace

Session::Session(const Recording& recording, ThreadIndex thread)
    : recording_(recording), thread_(thread), moment_(replay().start()) {}

void Session::GoTo(ThreadIndex thread, Moment moment) {
  const Replay& there = recording_.ReplayOf(thread);
  thread_ = thread;
  moment_ = std::clamp(moment, there.start(), there.end());
  is_before_start_ = moment_ == there.start();
}

std::optional<Moment> Session::MomentIn(ThreadIndex other) const {
  return other == thread_ ? moment_ : recording_.ReplayOf(other).MomentLike(replay(), moment_);
}

bool Session::SelectThread(ThreadIndex other) {
  const std::optional<Moment> there = MomentIn(other);
  GoTo(other, there.value_or(0));
  return there.has_value();
}

Stop Session::Move(Motion motion, Direction direction) {
  const Moment from = moment_;
  const bool was_at_an_end = is_at_an_end();
  Stop stop =
      motion == Motion::kInstruction ? MoveByInstruction(direction) : MoveWithinThread(motion, direction);
  if (motion == Motion::kContinue && stop.reason == Reason::kEnd && was_at_an_end) {
    if (std::optional<Stop> later = FindStopInLaterThreads()) return std::move(*later);
  }
  for (const PlacedMessage& placed : replay().messages()) {
    if (placed.moment >= from && placed.moment < moment_ && !placed.message->site->check() &&
        !placed.message->is_panic())
      stop.passed.push_back(placed.message);
  }
  return stop;
}

std::optional<Stop> Session::FindStopInLaterThreads() {
  const ThreadIndex first = thread_;
  for (ThreadIndex next = first + 1; next < recording_.chosen(); ++next) {
    const auto is_fault = [](const Message& message) { return message.site->check() || message.is_panic(); };
    if (traps_.empty() && std::ranges::none_of(recording_.trace(next).messages, is_fault)) continue;
    GoTo(next, 0);
    if (Stop stop = MoveWithinThread(Motion::kContinue, Direction::kForward); stop.reason != Reason::kEnd)
      return stop;
  }
  GoTo(first, recording_.ReplayOf(first).end());
  return std::nullopt;
}

Stop Session::MoveByInstruction(Direction direction) {
  const Replay& here = replay();
  const bool is_forward = direction == Direction::kForward;
  const Moment limit = is_forward ? here.end() : here.start();
  is_before_start_ = false;
  while (moment_ != limit) {
    moment_ = is_forward ? moment_ + 1 : moment_ - 1;
    if (moment_ == here.end()) break;
    const CodeInstruction& code = here.InstructionAt(moment_);
    if (code.is_code && (code.site != nullptr || code.op() == spv::OpFunctionCall)) return {};
  }
  return {is_forward ? Reason::kEnd : Reason::kStart};
}

const PlacedMessage* Session::NextStoppingMessage(Direction direction) const {
  const PlacedMessage* found = nullptr;
  for (const PlacedMessage& placed : replay().messages()) {
    if (!(placed.message->site->check() ? stops_at_findings : placed.message->is_panic() && stops_at_panics))
      continue;
    if (direction == Direction::kForward && (placed.moment > moment_ || is_before_start_)) return &placed;
    if (direction == Direction::kBackward && placed.moment < moment_) found = &placed;
  }
  return found;
}

Stop Session::MoveWithinThread(Motion motion, Direction direction) {
  const Replay& here = replay();
  const bool is_forward = direction == Direction::kForward;
  const Moment from = moment_;
  const CallId call = frame().call();
  const bool tests_start = is_forward && is_before_start_ && motion == Motion::kContinue;
  const auto is_within = [&](Moment moment, Moment goal) {
    return is_forward ? moment <= goal : moment >= goal;
  };
  Moment goal = GoalOf(here, from, motion, direction);
  // A step passes over a finding on its own line, so that it always gets to another.
  const PlacedMessage* message = motion == Motion::kContinue ? NextStoppingMessage(direction) : nullptr;
  if (message != nullptr) goal = std::max(message->moment, here.start());

  for (auto& [number, trap] : traps_) {
    if (trap.watched) trap.last_value = ReadWatched(trap, frame());
  }
  is_before_start_ = false;
  // One past the last statement stands for the end, where a watchpoint may still trigger.
  const size_t count = here.statements().size();
  for (size_t next = here.StatementAt(from); next <= count && !traps_.empty(); is_forward ? ++next : --next) {
    const Moment begin = next == count ? here.end() : here.statements()[next].begin;
    if (is_within(begin, from) && !(begin == from && tests_start)) continue;
    if (!is_within(begin, goal)) break;
    moment_ = begin;
    if (std::optional<Stop> stop = Test(next, direction)) return std::move(*stop);
  }
  moment_ = goal;
  if (message != nullptr) return {.reason = Reason::kMessage, .message = message->message};
  if (goal == here.end()) return {Reason::kEnd};
  is_before_start_ = goal == here.start();
  if (is_before_start_ && (motion == Motion::kContinue || from == goal)) return {Reason::kStart};
  return {.returned = motion == Motion::kFinish && is_forward ? ResultOf(here, call) : std::nullopt};
}

}  // namespace shaderlog::debugger
