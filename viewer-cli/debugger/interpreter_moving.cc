// The commands that move through a recording, and that set where to stop.
#include <algorithm>

#include "viewer-cli/debugger/arguments.h"
#include "viewer-cli/debugger/describe.h"
#include "viewer-cli/debugger/interpreter.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

using debugger::Direction;
using debugger::Motion;
using debugger::Stop;
using debugger::ThreadIndex;

// Splits "PLACE if CONDITION".
std::pair<std::string_view, std::string_view> SplitOffCondition(std::string_view text) {
  for (size_t at = text.find("if"); at != std::string_view::npos; at = text.find("if", at + 1)) {
    const bool is_word =
        (at == 0 || text[at - 1] == ' ' || text[at - 1] == '\t') &&
        (at + 2 == text.size() || std::string_view(" \t(").find(text[at + 2]) != std::string_view::npos);
    if (!is_word) continue;
    if (Trim(text.substr(at + 2)).empty()) Fail("the condition is missing after 'if'");
    return {Trim(text.substr(0, at)), text.substr(at + 2)};
  }
  return {text, {}};
}

}  // namespace

void Interpreter::Move(Motion motion, Direction direction, std::string_view count, int goal) {
  const ThreadIndex thread = session_.thread();
  const debugger::CallId call = session_.frame().call();
  // `finish` leaves the selected frame.
  size_t left = CountIn(count) + (motion == Motion::kFinish ? level_ : 0);
  level_ = 0;
  Stop stop;
  for (; left != 0; --left) {
    stop = session_.Move(motion, direction);
    for (const debugger::Message* message : stop.passed)
      PrintLine(DescribeMessage(*message), ColourOf(message->site->level));
    const bool is_at_an_end = stop.reason == Stop::Reason::kStart || stop.reason == Stop::Reason::kEnd;
    if (is_at_an_end || (stop.reason != Stop::Reason::kArrived && motion != Motion::kContinue)) break;
  }
  if (session_.thread() != thread) PrintLine(DescribeThread(session_.recording(), session_.thread()), kBold);
  if (goal != 0 && stop.breakpoint == goal) stop.reason = Stop::Reason::kArrived;
  PrintStop(stop);
  if (stop.reason == Stop::Reason::kEnd) return;
  PrintPosition(session_.thread() != thread || session_.frame().call() != call);
  if (motion == Motion::kInstruction && session_.frame().line() != 0)
    PrintLine(
        session_.replay().code().Disassemble(session_.replay().events()[session_.moment()].instruction));
  for (const auto& [number, arguments] : displays_) PrintDisplay(number);
}

void Interpreter::Until(std::string_view place) {
  if (place.empty()) return Move(Motion::kUntil, Direction::kForward, "");
  const int goal = session_.AddBreakpoint(place).number;
  Move(Motion::kFinish, Direction::kForward, "", goal);
  session_.Delete(goal);
}

void Interpreter::PrintStop(const Stop& stop) {
  next_listed_.reset();
  switch (stop.reason) {
    case Stop::Reason::kArrived:
      if (stop.returned) PrintLine("returned " + stop.returned->Text());
      break;
    case Stop::Reason::kBreakpoint:
      PrintLine(fmt::format("breakpoint {}", stop.breakpoint));
      break;
    case Stop::Reason::kWatchpoint: {
      const std::vector<debugger::Breakpoint> all = session_.Breakpoints();
      const auto watch = std::ranges::find(all, stop.breakpoint, &debugger::Breakpoint::number);
      PrintLine(fmt::format("watchpoint {}: {} goes from {} to {}", stop.breakpoint, watch->place,
                            stop.old_value, stop.new_value));
      break;
    }
    case Stop::Reason::kMessage:
      PrintLine(DescribeMessage(*stop.message), ColourOf(stop.message->site->level));
      break;
    case Stop::Reason::kStart:
      PrintLine("the start of the trace");
      break;
    case Stop::Reason::kEnd:
      PrintLine(fmt::format("the end of the trace, after {}: {}", PlaceOf(session_.frame()),
                            session_.recording().DescribeEnding(session_.thread())));
  }
  if (!stop.problem.empty()) PrintLine("its condition has no value: " + stop.problem, kYellow);
}

void Interpreter::Restart(std::string_view /*arguments*/) {
  session_.GoTo(session_.thread(), 0);
  Move(Motion::kContinue, Direction::kForward, "");
}

void Interpreter::Break(std::string_view arguments, bool is_temporary) {
  const auto [typed, condition] = SplitOffCondition(arguments);
  const std::string place = typed.empty() ? std::to_string(frame().line()) : std::string(typed);
  debugger::Breakpoint& added = session_.AddBreakpoint(place, condition);
  added.is_temporary = is_temporary;
  const bool is_moved = added.line != 0 && added.line > ParseNumber(Split(place, ':').back());
  PrintLine(fmt::format("breakpoint {} at {}{}", added.number,
                        added.line == 0 ? place : fmt::format("{}:{}", FileName(added.file), added.line),
                        is_moved ? ", the next line with code" : ""));
}

void Interpreter::Watch(std::string_view arguments) {
  const auto [expression, condition] = SplitOffCondition(Required(arguments, "watch sum"));
  PrintLine(
      fmt::format("watchpoint {} on {}", session_.AddWatchpoint(expression, condition).number, expression));
}

void Interpreter::Delete(std::string_view arguments) {
  if (arguments.empty()) {
    for (const debugger::Breakpoint& breakpoint : session_.Breakpoints()) session_.Delete(breakpoint.number);
  }
  while (!arguments.empty()) {
    const auto [number, rest] = SplitOffWord(arguments);
    if (!session_.Delete(static_cast<int>(std::min<uint64_t>(ParseNumber(number), INT32_MAX))))
      Fail("there is no breakpoint {}", number);
    arguments = rest;
  }
}

void Interpreter::ListBreakpoints() {
  if (session_.Breakpoints().empty()) PrintLine("no breakpoints");
  for (const debugger::Breakpoint& one : session_.Breakpoints()) {
    PrintLine(fmt::format("{}  {} {}{}, hit {}", one.number,
                          one.is_watchpoint  ? "watch"
                          : one.is_temporary ? "tbreak"
                                             : "break",
                          one.place, one.condition.empty() ? "" : " if " + one.condition,
                          Counted(one.hits, "time")));
  }
}

// A thread of the same command comes before any other of that name.
ThreadIndex Interpreter::FindThread(std::string_view name) const {
  const debugger::Recording& recording = session_.recording();
  if (name.starts_with('#')) {
    const uint64_t entry = ParseNumber(name.substr(1));
    if (entry == 0 || entry > recording.size())
      Fail("'info threads' has only {}", Counted(recording.size(), "line"));
    return entry - 1;
  }
  std::vector<uint64_t> numbers;
  for (const std::string_view part : Split(name, ',')) numbers.push_back(ParseNumber(Trim(part)));
  std::vector<ThreadIndex> threads = recording.PeersOf(session_.thread());
  for (ThreadIndex thread = 0; thread < recording.size(); ++thread) threads.push_back(thread);
  for (const ThreadIndex thread : threads) {
    const InvocationIds ids = recording.trace(thread).invocation.ids();
    if (ids.pixel ? numbers == std::vector<uint64_t>{(*ids.pixel)[0], (*ids.pixel)[1]}
                  : numbers.size() == 1 && numbers[0] == (ids.thread ? ids.thread : ids.vertex))
      return thread;
  }
  Fail(
      "no such thread is loaded; 'info threads' lists those that are, and 'shaderlog debug --{} {}' finds or "
      "records another",
      numbers.size() == 1 ? "thread" : "pixel", name);
}

void Interpreter::Thread(std::string_view arguments) {
  if (!arguments.empty()) {
    level_ = 0;
    next_listed_.reset();
    if (!session_.SelectThread(FindThread(arguments)))
      PrintLine("that thread doesn't get to this place, so it is at its start");
  }
  Introduce(nullptr);
}

}  // namespace shaderlog::cli
