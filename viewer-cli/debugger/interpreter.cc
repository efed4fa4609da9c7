#include "viewer-cli/debugger/interpreter.h"

#include <algorithm>

#include "lib/base/spelling.h"
#include "lib/base/units.h"
#include "lib/debugger/causes.h"
#include "lib/filter/names.h"
#include "viewer-cli/debugger/describe.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

using debugger::Direction;
using debugger::Frame;
using debugger::Motion;
using debugger::Stop;
using debugger::ThreadIndex;
using debugger::Value;

constexpr size_t kPrintedScalars = 4096;
constexpr uint32_t kListedLines = 10;
constexpr std::array<std::string_view, 5> kInfoTopics{"args", "breakpoints", "globals", "locals", "threads"};

std::pair<std::string_view, std::string_view> SplitOffWord(std::string_view line) {
  line = Trim(line);
  const size_t end = std::min(line.find_first_of(" \t"), line.size());
  return {line.substr(0, end), Trim(line.substr(end))};
}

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

std::string_view Required(std::string_view arguments, std::string_view example) {
  if (arguments.empty()) Fail("something is missing, as in '{}'", example);
  return arguments;
}

size_t CountIn(std::string_view arguments) { return arguments.empty() ? 1 : ParseNumber(arguments); }

std::string TextOrProblem(const Frame& frame, const Expression& expression) {
  try {
    return Evaluate(frame, expression, "").Text();
  } catch (const debugger::NoValue& error) {
    return fmt::format("<{}>", error.what());
  }
}

}  // namespace

std::span<const Interpreter::Command> Interpreter::Commands() {
  using Arguments = std::string_view;
  using enum Motion;
  using enum Direction;
  static const auto commands = std::to_array<Command>({
      {"next", "n", "[N]", "Run to the next line, over calls",
       [](Interpreter& it, Arguments n) { it.Move(kNext, kForward, n); }},
      {"step", "s", "[N]", "Run to the next line, into calls",
       [](Interpreter& it, Arguments n) { it.Move(kStep, kForward, n); }},
      {"stepi", "si", "[N]", "Run one instruction",
       [](Interpreter& it, Arguments n) { it.Move(kInstruction, kForward, n); }},
      {"finish", "fin", "", "Run until this function has returned",
       [](Interpreter& it, Arguments n) { it.Move(kFinish, kForward, n); }},
      {"continue", "c", "[N]", "Run to a breakpoint, a watchpoint, a finding or a panic",
       [](Interpreter& it, Arguments n) { it.Move(kContinue, kForward, n); }},
      {"reverse-next", "rn", "[N]", "Go back a line, over calls",
       [](Interpreter& it, Arguments n) { it.Move(kNext, kBackward, n); }},
      {"reverse-step", "rs", "[N]", "Go back a line, into calls",
       [](Interpreter& it, Arguments n) { it.Move(kStep, kBackward, n); }},
      {"reverse-stepi", "rsi", "[N]", "Go back one instruction",
       [](Interpreter& it, Arguments n) { it.Move(kInstruction, kBackward, n); }},
      {"reverse-finish", "rf", "", "Go back to the call of this function",
       [](Interpreter& it, Arguments n) { it.Move(kFinish, kBackward, n); }},
      {"reverse-continue", "rc", "[N]", "Go back to the last stop",
       [](Interpreter& it, Arguments n) { it.Move(kContinue, kBackward, n); }},
      {"run", "r", "", "Continue from the thread's start",
       [](Interpreter& it, Arguments rest) { it.Restart(rest); }},
      {"break", "b", "PLACE [if CONDITION]", "Stop before FILE:LINE, LINE, a function or %ID",
       [](Interpreter& it, Arguments rest) { it.Break(rest); }},
      {"watch", "", "EXPR [if CONDITION]", "Stop where a value changes",
       [](Interpreter& it, Arguments rest) { it.Watch(rest); }},
      {"delete", "d", "[N]...", "Delete these breakpoints, or all",
       [](Interpreter& it, Arguments rest) { it.Delete(rest); }},
      {"print", "p", "EXPR", "Show a variable, a part of one, or an expression",
       [](Interpreter& it, Arguments rest) { it.Print(rest); }},
      {"why", "", "EXPR", "Follow a value back to where it came from",
       [](Interpreter& it, Arguments rest) { it.Why(rest); }},
      {"lanes", "", "EXPR", "Show a value in every traced thread, at this same place",
       [](Interpreter& it, Arguments rest) { it.Lanes(rest); }},
      {"info", "i", "TOPIC", "List the locals, args, globals, breakpoints or threads",
       [](Interpreter& it, Arguments rest) { it.Info(rest); }},
      {"backtrace", "bt", "", "Show the call stack",
       [](Interpreter& it, Arguments rest) { it.Backtrace(rest); }},
      {"frame", "f", "[N]", "Look from that frame of the stack",
       [](Interpreter& it, Arguments n) { it.SelectFrame(n.empty() ? it.level_ : ParseNumber(n)); }},
      {"up", "", "[N]", "Look from the caller",
       [](Interpreter& it, Arguments n) { it.SelectFrame(it.level_ + CountIn(n)); }},
      {"down", "", "[N]", "Look from the callee",
       [](Interpreter& it, Arguments n) { it.SelectFrame(it.level_ - std::min(it.level_, CountIn(n))); }},
      {"list", "l", "[[FILE:]LINE]", "Show the source",
       [](Interpreter& it, Arguments rest) { it.List(rest); }},
      {"disassemble", "", "", "Show the instructions around this one",
       [](Interpreter& it, Arguments rest) { it.Disassemble(rest); }},
      {"thread", "t", "[N|X,Y|#N]", "Go to this place in another thread, pixel, or entry of 'info threads'",
       [](Interpreter& it, Arguments rest) { it.Thread(rest); }},
      {"help", "h", "[COMMAND]", "List the commands", [](Interpreter& it, Arguments rest) { it.Help(rest); }},
      {"quit", "q", "", "Leave", [](Interpreter& it, Arguments) { it.has_quit_ = true; }},
  });
  return commands;
}

const Interpreter::Command& Interpreter::FindCommand(std::string_view name) {
  if (name == "where") name = "backtrace";
  if (name == "exit") name = "quit";
  std::vector<std::string> all, fitting;
  const Command* found = nullptr;
  for (const Command& command : Commands()) {
    if (name == command.name || name == command.alias) return command;
    all.emplace_back(command.name);
    if (!command.name.starts_with(name)) continue;
    fitting.emplace_back(command.name);
    found = &command;
  }
  if (fitting.size() == 1) return *found;
  if (!fitting.empty()) Fail("'{}' could be {}", name, QuotedNames(fitting, " or "));
  constexpr size_t kMaxNameBytes = 64;
  name = name.substr(0, kMaxNameBytes);
  Fail("'{}' isn't a command; {}", name, SpellingHint(name, all, "'help' lists them"));
}

void Interpreter::Introduce(const debugger::Message* message) {
  PrintLine(DescribeThread(session_.recording(), session_.thread()), kBold);
  if (session_.replay().ending() == debugger::Replay::Ending::kCutShort) {
    PrintLine(fmt::format("its trace is cut short, at {}",
                          PlaceOf(Frame::At(session_.replay(), session_.replay().end()))),
              kYellow);
  }
  if (message != nullptr) PrintLine(DescribeMessage(*message), ColourOf(message->site->level));
  PrintPosition(true);
}

void Interpreter::Execute(std::string_view line) {
  const auto [name, arguments] = SplitOffWord(line);
  if (name.empty() || name.starts_with('#')) return;
  FindCommand(name).execute(*this, arguments);
}

bool Interpreter::Repeats(std::string_view line) {
  const std::string_view name = SplitOffWord(line).first;
  return !name.empty() && std::ranges::any_of(Commands(), [&](const Command& command) {
    return (name == command.name || name == command.alias) &&
           (command.syntax == "[N]" || command.name == "list");
  });
}

std::vector<std::string> Interpreter::Complete(std::string_view start, std::string_view word) const {
  std::vector<std::string> words;
  const std::string_view command = SplitOffWord(start).first;
  if (command.empty() || command == "help") {
    for (const Command& known : Commands()) words.push_back(std::string(known.name) + ' ');
  } else if (command == "info" || command == "i") {
    words.assign(kInfoTopics.begin(), kInfoTopics.end());
  } else if ((command == "break" || command == "b" || command == "list") &&
             SplitOffWord(start).second.empty()) {
    for (const auto& [file, lines] : session_.replay().code().map().text().files())
      words.push_back(std::string(FileName(file)) + ':');
  } else if (const size_t dot = word.rfind('.'); dot == std::string_view::npos) {
    std::ranges::transform(frame().scope(), std::back_inserter(words), &spirv::Variable::name);
  } else {
    try {
      const Value whole = Evaluate(frame(), word.substr(0, dot));
      for (const uint32_t index : whole.Indices()) words.push_back(whole.At(index).name());
    } catch (const Error&) {
      // What is typed so far names nothing.
    }
  }
  return words;
}

void Interpreter::Move(Motion motion, Direction direction, std::string_view count) {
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
  PrintStop(stop);
  if (stop.reason == Stop::Reason::kEnd) return;
  PrintPosition(session_.thread() != thread || session_.frame().call() != call);
  if (motion == Motion::kInstruction && session_.frame().line() != 0)
    PrintLine(
        session_.replay().code().Disassemble(session_.replay().events()[session_.moment()].instruction));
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

void Interpreter::PrintPosition(bool names_function) {
  const Frame here = frame();
  if (names_function) PrintLine("in " + DescribeCall(here, "="));
  PrintLine(Trim(fmt::format("{}  {}", PlaceOf(here), CodeOf(here))));
}

void Interpreter::Restart(std::string_view /*arguments*/) {
  session_.GoTo(session_.thread(), 0);
  Move(Motion::kContinue, Direction::kForward, "");
}

void Interpreter::Break(std::string_view arguments) {
  const auto [typed, condition] = SplitOffCondition(arguments);
  const std::string place = typed.empty() ? std::to_string(frame().line()) : std::string(typed);
  const debugger::Breakpoint& added = session_.AddBreakpoint(place, condition);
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

void Interpreter::Print(std::string_view expression) {
  const Value value = Evaluate(frame(), Required(expression, "print sum"));
  PrintLine(fmt::format("{} = {}", expression, value.Text(kPrintedScalars)));
}

void Interpreter::Why(std::string_view expression) {
  const debugger::Recording& recording = session_.recording();
  const Value value = Evaluate(frame(), Required(expression, "why sum"));
  const debugger::Explanation explanation = Explain(recording, session_.thread(), value, session_.moment());
  PrintLine(fmt::format("{} = {}", expression, value.Text()));
  if (!value.IsKnown()) return;
  for (const debugger::Cause& cause : explanation.causes) {
    const Frame where = Frame::At(recording.ReplayOf(cause.thread), cause.moment);
    const std::string thread =
        cause.thread == session_.thread() ? "" : " in " + NameOfThread(recording, cause.thread);
    const bool shows_code = cause.kind <= debugger::Cause::Kind::kMadeNan;
    const std::string indent(2 * std::min<size_t>(cause.depth + 1, 16), ' ');
    PrintLine(Trim(fmt::format("|{}{} = {}{}, at {}  {}", indent, cause.name, cause.value, thread,
                               PlaceOf(where), shows_code ? CodeOf(where) : cause.note))
                  .substr(1));
    if (shows_code && !cause.note.empty()) PrintLine(indent + "  " + cause.note, kBoldRed);
  }
  if (explanation.omitted != 0)
    PrintLine(fmt::format("  ({} left out, such as earlier rounds of a loop)",
                          Counted(explanation.omitted, "more value")));
  if (!explanation.is_complete) PrintLine("  (it has more sources than can be followed)");
}

void Interpreter::Lanes(std::string_view expression) {
  const Expression parsed = Expression::Parse(Required(expression, "lanes sum"));
  Evaluate(frame(), parsed, expression);  // A mistake gets one error.
  const debugger::Recording& recording = session_.recording();
  for (const ThreadIndex peer : recording.PeersOf(session_.thread())) {
    const std::optional<debugger::Moment> moment = session_.MomentIn(peer);
    const std::vector<Frame> stack =
        moment ? Frame::At(recording.ReplayOf(peer), *moment).Stack() : std::vector<Frame>();
    PrintLine(fmt::format("{}: {}", NameOfThread(recording, peer),
                          level_ < stack.size()
                              ? fmt::format("{} = {}", expression, TextOrProblem(stack[level_], parsed))
                              : "doesn't get here"),
              peer == session_.thread() ? kBold : "");
  }
}

void Interpreter::Info(std::string_view topic) {
  const auto* found =
      std::ranges::find_if(kInfoTopics, [&](std::string_view known) { return known.starts_with(topic); });
  if (topic.empty() || found == kInfoTopics.end()) Fail("'info' takes one of: {}", Join(kInfoTopics, ", "));
  if (*found == "breakpoints") return ListBreakpoints();
  if (*found == "threads") return ListThreads();
  size_t count = 0;
  for (const Value& value : *found == "args" ? frame().Parameters() : frame().Variables()) {
    if (value.variable().is_local() == (*found == "globals")) continue;
    PrintLine(fmt::format("{} = {}", value.name(), value.Text()));
    ++count;
  }
  if (count == 0) PrintLine(fmt::format("no {}", *found));
}

void Interpreter::ListBreakpoints() {
  if (session_.Breakpoints().empty()) PrintLine("no breakpoints");
  for (const debugger::Breakpoint& one : session_.Breakpoints()) {
    PrintLine(fmt::format("{}  {} {}{}, hit {}", one.number, one.is_watchpoint ? "watch" : "break", one.place,
                          one.condition.empty() ? "" : " if " + one.condition, Counted(one.hits, "time")));
  }
}

void Interpreter::ListThreads() {
  for (ThreadIndex thread = 0; thread < session_.recording().size(); ++thread)
    PrintLine(fmt::format("{} #{}  {}", thread == session_.thread() ? '*' : ' ', thread + 1,
                          DescribeThread(session_.recording(), thread)));
}

void Interpreter::Backtrace(std::string_view /*arguments*/) {
  size_t level = 0;
  for (const Frame& one : session_.frame().Stack()) {
    PrintLine(fmt::format("#{}  {}{}{}", level++, DescribeCall(one, "="),
                          one.line() == 0 ? "" : " at " + PlaceOf(one), one.is_inlined() ? ", inlined" : ""));
  }
}

void Interpreter::SelectFrame(size_t level) {
  const size_t frames = session_.frame().Stack().size();
  if (level >= frames) Fail("the stack has only {}", Counted(frames, "frame"));
  level_ = level;
  next_listed_.reset();
  PrintPosition(true);
}

void Interpreter::List(std::string_view arguments) {
  const Frame here = frame();
  const debugger::ShaderCode& code = session_.replay().code();
  if (here.line() == 0 && arguments.empty()) return Disassemble("");
  std::string_view file = here.file();
  if (const size_t colon = arguments.rfind(':'); colon != std::string_view::npos) {
    file = arguments.substr(0, colon);
    for (const auto& [known, lines] : code.map().text().files())
      file = PathsMatch(known, file) ? known : file;
    arguments.remove_prefix(colon + 1);
  }
  const spirv::SourceText::Lines& lines = code.TextOf(file);
  if (lines.empty()) Fail("the module doesn't have the text of {}; glslang's -g and -gVS put it there", file);
  const auto middle = static_cast<uint32_t>(arguments.empty() ? here.line() : ParseNumber(arguments));
  const uint32_t first =
      arguments.empty() && next_listed_ ? *next_listed_ : middle - std::min(middle - 1, kListedLines / 2);
  if (lines.lower_bound(first) == lines.end())
    Fail("{} has only {}", FileName(file), Counted(lines.rbegin()->first, "line"));
  next_listed_ = first + kListedLines;
  for (auto line = lines.lower_bound(first); line != lines.lower_bound(*next_listed_); ++line) {
    const bool is_here = line->first == here.line() && file == here.file();
    const std::string text =
        fmt::format("{} {:4}  {}", is_here ? '>' : ' ', line->first, Join(Split(line->second, '\t'), "    "));
    PrintLine(text.substr(0, text.find_last_not_of(' ') + 1), is_here ? kBold : "");
  }
}

void Interpreter::Disassemble(std::string_view /*arguments*/) {
  const debugger::ShaderCode& code = session_.replay().code();
  const debugger::CodeIndex here = frame().instruction();
  std::vector<debugger::CodeIndex> shown;
  for (debugger::CodeIndex index = 0; index < code.first_constant(); ++index) {
    if (code[index].function == code[here].function && code[index].has_effect) shown.push_back(index);
  }
  const size_t middle = std::ranges::lower_bound(shown, here) - shown.begin();
  for (size_t at = middle - std::min<size_t>(middle, kListedLines / 2);
       at < std::min(middle + kListedLines, shown.size()); ++at)
    PrintLine(fmt::format("{} {}", shown[at] == here ? '>' : ' ', code.Disassemble(shown[at])),
              shown[at] == here ? kBold : "");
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

void Interpreter::Help(std::string_view name) {
  for (const Command& command : name.empty() ? Commands() : std::span(&FindCommand(name), 1)) {
    const std::string names = command.alias.empty() ? std::string(command.name)
                                                    : fmt::format("{}, {}", command.name, command.alias);
    PrintLine(fmt::format("{:30}  {}", fmt::format("{} {}", names, command.syntax), command.help));
  }
}

void Interpreter::PrintLine(std::string_view text, std::string_view colour) {
  const bool is_coloured = out_.has_colour() && !colour.empty();
  out_.text() += is_coloured ? colour : "";
  AppendPrintable(out_.text(), text);
  out_.text() += is_coloured ? kNormal : "";
  out_.text() += '\n';
  out_.FlushIfFull();
}

}  // namespace shaderlog::cli
