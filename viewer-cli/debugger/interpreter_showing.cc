// The commands that show values, the stack and the code.
#include <algorithm>

#include "lib/debugger/causes.h"
#include "lib/filter/names.h"
#include "viewer-cli/debugger/arguments.h"
#include "viewer-cli/debugger/describe.h"
#include "viewer-cli/debugger/interpreter.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

using debugger::Frame;
using debugger::ThreadIndex;
using debugger::Value;

constexpr size_t kPrintedScalars = 4096;
constexpr uint32_t kListedLines = 10;

std::string TextOrProblem(const Frame& frame, const Expression& expression) {
  try {
    return Evaluate(frame, expression, "").Text();
  } catch (const debugger::NoValue& error) {
    return fmt::format("<{}>", error.what());
  }
}

// Splits "/x EXPR".
std::pair<debugger::Radix, std::string_view> SplitOffRadix(std::string_view arguments) {
  if (!arguments.starts_with('/')) return {debugger::Radix::kDecimal, arguments};
  const auto [format, expression] = SplitOffWord(arguments);
  if (format != "/x" && format != "/d") Fail("the formats are /x and /d");
  return {format == "/x" ? debugger::Radix::kHexadecimal : debugger::Radix::kDecimal, expression};
}

std::string Show(const Frame& frame, std::string_view arguments) {
  const auto [radix, expression] = SplitOffRadix(arguments);
  const Value value = Evaluate(frame, Required(expression, "print sum"));
  return fmt::format("{} = {}", expression, value.Text(kPrintedScalars, radix));
}

}  // namespace

void Interpreter::PrintPosition(bool names_function) {
  const Frame here = frame();
  if (names_function) PrintLine("in " + DescribeCall(here, "="));
  PrintLine(Trim(fmt::format("{}  {}", PlaceOf(here), CodeOf(here))));
}

void Interpreter::Print(std::string_view arguments) { PrintLine(Show(frame(), arguments)); }

void Interpreter::Display(std::string_view arguments) {
  if (arguments.empty()) {
    for (const auto& [number, shown] : displays_) PrintDisplay(number);
    return;
  }
  Expression::Parse(SplitOffRadix(arguments).second);
  displays_[next_display_] = arguments;
  PrintDisplay(next_display_++);
}

void Interpreter::Undisplay(std::string_view arguments) {
  if (arguments.empty()) return displays_.clear();
  if (displays_.erase(static_cast<int>(std::min<uint64_t>(ParseNumber(arguments), INT32_MAX))) == 0)
    Fail("there is no display {}", arguments);
}

void Interpreter::PrintDisplay(int number) {
  try {
    PrintLine(fmt::format("{}: {}", number, Show(frame(), displays_.at(number))));
  } catch (const OutputClosed&) {
    throw;
  } catch (const Error& error) {
    PrintLine(fmt::format("{}: <{}>", number, error.what()));
  }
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
  if (*found == "frame") return SelectFrame(level_);
  if (*found == "threads") return ListThreads();
  size_t count = 0;
  for (const Value& value : *found == "args" ? frame().Parameters() : frame().Variables()) {
    if (value.variable().is_local() == (*found == "globals")) continue;
    PrintLine(fmt::format("{} = {}", value.name(), value.Text()));
    ++count;
  }
  if (count == 0) PrintLine(fmt::format("no {}", *found));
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

}  // namespace shaderlog::cli
