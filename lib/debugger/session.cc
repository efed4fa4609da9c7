#include "lib/debugger/session.h"

#include <algorithm>
#include <charconv>

#include "lib/debugger/effects.h"
#include "lib/spirv/logpoints/line_stops.h"

namespace shaderlog::debugger {
namespace {

using Reason = Stop::Reason;

std::optional<uint32_t> AsNumber(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// Returns the files that have code, or else the functions.
std::set<std::string> NamesIn(const Recording& recording, bool files) {
  std::set<std::string> names;
  for (const auto& [id, code] : recording.shaders()) {
    for (CodeIndex index = 0; index < code.first_constant(); ++index) {
      for (size_t frame = 0; code[index].is_code && frame < code[index].frames.size(); ++frame)
        names.insert(files ? std::string(code[index].frames[frame].position.file)
                           : code.FunctionName(index, frame));
    }
  }
  names.erase("");
  return names;
}

bool IsSameVariable(const spirv::Variable& a, const spirv::Variable& b) {
  return a.id == b.id && a.debug_id == b.debug_id && a.member == b.member;
}

bool Assigns(const Replay& replay, size_t statement, std::string_view name) {
  return std::ranges::any_of(EffectsOf(replay, statement), [&](const Effect& effect) {
    return spirv::RootOf(effect.value.name()) == name;
  });
}

// Returns the moment at which a motion ends, unless something stops it sooner.
Moment GoalOf(const Replay& replay, Moment from, Motion motion, Direction direction) {
  const bool is_forward = direction == Direction::kForward;
  const Moment limit = is_forward ? replay.end() : replay.start();
  const CallId call = Frame::At(replay, from).call();
  if (motion == Motion::kContinue || (motion == Motion::kFinish && call == 0)) return limit;
  if (motion == Motion::kFinish)
    return is_forward ? replay.calls()[call].end : std::max(replay.calls()[call].entered, limit);
  const std::vector<Statement>& statements = replay.statements();
  for (size_t next = replay.StatementAt(from); next < statements.size(); is_forward ? ++next : --next) {
    const Statement& statement = statements[next];
    const bool is_ahead = is_forward ? statement.begin > from : statement.begin < from;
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

Session::Trap Session::NewTrap(std::string_view place, std::string_view condition) const {
  Trap trap{{next_number_, std::string(Trim(place)), std::string(Trim(condition))}};
  if (!trap.breakpoint.condition.empty()) trap.condition = Expression::Parse(trap.breakpoint.condition);
  return trap;
}

Breakpoint& Session::Keep(Trap trap) {
  ++next_number_;
  const int number = trap.breakpoint.number;
  return traps_.emplace(number, std::move(trap)).first->second.breakpoint;
}

Breakpoint& Session::AddBreakpoint(std::string_view place, std::string_view condition) {
  Trap trap = NewTrap(place, condition);
  Resolve(trap);
  return Keep(std::move(trap));
}

void Session::Resolve(Trap& trap) const {
  const std::string_view place = trap.breakpoint.place;
  const size_t colon = place.rfind(':');
  if (const std::optional<uint32_t> line = AsNumber(place.substr(colon + 1)))
    return ResolveLine(trap, colon == std::string_view::npos ? frame().file() : place.substr(0, colon),
                       *line);
  if (place.starts_with('%')) {
    const ShaderCode& code = replay().code();
    const std::optional<CodeIndex> index = code.Find(AsNumber(place.substr(1)).value_or(0));
    if (!index || !code[*index].is_code) Fail("the shader has no statement whose result is {}", place);
    trap.statements.emplace(&code, code[*index].frames.front().statement);
    return;
  }
  const std::set<std::string> functions = NamesIn(recording_, false);
  trap.function = place;
  if (!functions.contains(trap.function))
    Fail("'{}' is neither FILE:LINE nor a function; there are {}", place, Join(functions, ", "));
}

void Session::ResolveLine(Trap& trap, std::string_view file, uint32_t line) const {
  for (const auto& [id, code] : recording_.shaders()) {
    for (const spirv::CodeLine& found : FindCodeLines(code.map(), file, line)) {
      const uint32_t statement = code.StatementOf(found.file, found.statement.first);
      if (statement == 0) continue;
      trap.statements.emplace(&code, statement);
      trap.breakpoint.file = found.file;
      trap.breakpoint.line = static_cast<uint32_t>(found.statement.first);
    }
  }
  if (!trap.statements.empty()) return;
  const std::set<std::string> files = NamesIn(recording_, true);
  if (files.empty())
    Fail("the shader has no line information; break at a result such as %148, or compile it with -g");
  Fail("no traced shader has code at {}:{} or later in its function; the files are {}", file, line,
       Join(files, ", "));
}

Breakpoint& Session::AddWatchpoint(std::string_view expression, std::string_view condition) {
  Trap trap = NewTrap(expression, condition);
  trap.breakpoint.is_watchpoint = true;
  trap.watched = Expression::Parse(expression);
  const std::vector<std::string> roots = RootsOf(*trap.watched);
  if (roots.empty()) Fail("'{}' names no variable", expression);
  // It needn't be in scope yet.
  const std::vector<spirv::Variable> known = replay().code().AllVariables();
  if (std::ranges::count(known, roots.front(), &spirv::Variable::name) == 0 && !frame().Find(roots.front()))
    Fail("{}", DescribeUnknownName(roots.front(), known));
  ReadWatched(trap, frame());
  return Keep(std::move(trap));
}

std::vector<Breakpoint> Session::Breakpoints() const {
  std::vector<Breakpoint> breakpoints;
  breakpoints.reserve(traps_.size());
  for (const auto& [number, trap] : traps_) breakpoints.push_back(trap.breakpoint);
  return breakpoints;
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

// Tests the moment at which a statement begins, which is the current one.
std::optional<Stop> Session::Test(size_t statement, Direction direction) {
  std::optional<Stop> first;
  for (auto& [number, trap] : traps_) {
    Stop stop{trap.watched ? Reason::kWatchpoint : Reason::kBreakpoint, number};
    const bool is_reached =
        trap.watched ? HasChanged(trap, statement, direction, stop) : IsAt(trap, statement);
    if (is_reached && Triggers(trap, frame(), stop) && !first) first = std::move(stop);
  }
  return first;
}

bool Session::IsAt(const Trap& trap, size_t statement) const {
  const Replay& here = replay();
  if (statement == here.statements().size() || here.statements()[statement].resumes) return false;
  const Moment begin = here.statements()[statement].begin;
  if (trap.function.empty()) return trap.statements.contains({&here.code(), here.FrameOf(begin).statement});
  const bool is_first_of_call =
      statement == 0 || !here.IsWithin(here.CallOf(statement - 1), here.CallOf(statement));
  return is_first_of_call && frame().FunctionName() == trap.function;
}

bool Session::Triggers(Trap& trap, const Frame& frame, Stop& stop) {
  try {
    if (trap.condition && !Holds(frame, *trap.condition)) return false;
  } catch (const Error& error) {
    stop.problem = error.what();
  }
  ++trap.breakpoint.hits;
  if (!trap.breakpoint.log || !stop.problem.empty()) return true;
  trap.breakpoint.log(frame);
  return false;
}

// The variable may belong to a caller.
std::optional<std::string> Session::ReadWatched(Trap& trap, const Frame& frame) const {
  const std::string root = RootsOf(*trap.watched).front();
  for (std::optional<Frame> level = frame; level; level = level->Caller()) {
    const std::vector<spirv::Variable>& scope = level->scope();
    const auto variable = std::ranges::find(scope, root, &spirv::Variable::name);
    if (!root.starts_with('%')) {
      if (variable == scope.end() || (trap.variable && !IsSameVariable(*variable, *trap.variable))) continue;
      trap.variable = *variable;
    }
    try {
      const Value value = Evaluate(*level, *trap.watched, "");
      return value.IsKnown() ? std::optional(value.Text()) : std::nullopt;
    } catch (const NoValue&) {
      return std::nullopt;
    }
  }
  return std::nullopt;
}

// Whether the statement that the move has just passed changed the value. One that comes into view, as it does
// when a shadowing variable goes, hasn't changed.
bool Session::HasChanged(Trap& trap, size_t statement, Direction direction, Stop& stop) {
  const bool is_forward = direction == Direction::kForward;
  const std::optional<std::string> before = std::exchange(trap.last_value, ReadWatched(trap, frame()));
  const std::optional<std::string>& earlier = is_forward ? before : trap.last_value;
  const std::optional<std::string>& later = is_forward ? trap.last_value : before;
  if (!later || earlier == later) return false;
  if (!earlier && !Assigns(replay(), is_forward ? statement - 1 : statement, RootsOf(*trap.watched).front()))
    return false;
  const std::string_view unset = DescribeAbsence(Source::Kind::kUnset);
  stop.old_value = before.value_or(std::string(unset));
  stop.new_value = trap.last_value.value_or(std::string(unset));
  return true;
}

}  // namespace shaderlog::debugger
