// A session's breakpoints and watchpoints: where they are, and whether a statement triggers them.
#include <algorithm>
#include <charconv>

#include "lib/debugger/effects.h"
#include "lib/debugger/session.h"
#include "lib/spirv/logpoints/line_stops.h"

namespace shaderlog::debugger {
namespace {

constexpr size_t kMaxWatchedScalars = 4096;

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

}  // namespace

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

// Tests the moment at which a statement begins, which is the current one.
std::optional<Stop> Session::Test(size_t statement, Direction direction) {
  std::optional<Stop> first;
  for (auto& [number, trap] : traps_) {
    Stop stop{trap.watched ? Stop::Reason::kWatchpoint : Stop::Reason::kBreakpoint, number};
    const bool is_reached =
        trap.watched ? HasChanged(trap, statement, direction, stop) : IsAt(trap, statement);
    if (is_reached && Triggers(trap, frame(), stop) && !first) first = std::move(stop);
  }
  std::erase_if(traps_, [](const auto& entry) {
    return entry.second.breakpoint.is_temporary && entry.second.breakpoint.hits != 0;
  });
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
      const std::vector<Value> scalars = value.Scalars(kMaxWatchedScalars + 1);
      if (scalars.size() > kMaxWatchedScalars)
        Fail("'{}' has more than {}; watch a part of it", trap.breakpoint.place,
             Counted(kMaxWatchedScalars, "number"));
      const auto is_known = [](const Value& scalar) { return scalar.Read().scalar.has_value(); };
      return std::ranges::any_of(scalars, is_known) ? std::optional(value.Text(kMaxWatchedScalars))
                                                    : std::nullopt;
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
