#include "viewer-cli/dap/debuggee.h"

#include <algorithm>

#include "viewer-cli/dap/memory_file.h"
#include "viewer-cli/debugger/describe.h"
#include "viewer-cli/debugger/interpreter.h"

namespace shaderlog::cli::dap {
namespace {

using debugger::Direction;
using debugger::Frame;
using debugger::Motion;
using debugger::Stop;
using debugger::ThreadIndex;

constexpr size_t kMaxListedThreads = 32;  // Editors crawl with more.
constexpr int32_t kMaxDisassembled = 10'000;

std::string AddressText(uint64_t address) { return fmt::format("{:#010x}", address); }

std::string KindOf(const debugger::Message& message) {
  if (const std::optional<Check> check = message.site->check()) return std::string(kCheckNames[*check]);
  return message.is_panic() ? "panic" : "printf";
}

bool IsExpression(std::string_view text) try {
  Expression::Parse(text);
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

Debuggee::Debuggee(Opened opened, const Configuration& configuration, Editor& editor,
                   Breakpoints& breakpoints)
    : opened_(std::move(opened)),
      recording_(*opened_.recording),
      stops_on_entry_(configuration.stops_on_entry),
      editor_(editor),
      breakpoints_(breakpoints),
      session_(recording_, opened_.thread),
      disassembly_(recording_),
      sources_(recording_, disassembly_, configuration.source_folders, editor),
      output_(session_, sources_, editor),
      variables_(recording_) {
  session_.GoTo(opened_.thread, opened_.moment);
  editor_.PrintLine(DescribeThread(recording_, session_.thread()));
  if (session_.replay().ending() == debugger::Replay::Ending::kCutShort) {
    editor_.PrintLine(fmt::format("its trace is cut short, at {}",
                                  PlaceOf(Frame::At(session_.replay(), session_.replay().end()))));
  }
  breakpoints_.Bind({session_, sources_, output_});
}

void Debuggee::Start() {
  if (opened_.message != nullptr)
    return Report({.reason = Stop::Reason::kMessage, .message = opened_.message});
  if (stops_on_entry_ || opened_.moment != 0) return ReportStop("entry");
  Travel(Motion::kContinue, Direction::kForward);
}

ThreadIndex Debuggee::ThreadOf(const Arguments& arguments) const {
  const int32_t id = arguments.Integer("threadId", static_cast<int32_t>(session_.thread() + 1));
  if (id < 1 || static_cast<size_t>(id) > recording_.size()) Fail("there is no thread with the id {}", id);
  return id - 1;
}

StackLevel Debuggee::LevelOf(const Arguments& arguments) {
  return arguments.Has("frameId") ? frames_[arguments.Integer("frameId")]
                                  : StackLevel{session_.thread(), session_.moment()};
}

Json Debuggee::Move(const Arguments& arguments, Motion motion, Direction direction) {
  const bool is_continue = motion == Motion::kContinue;
  if (!is_continue && motion != Motion::kFinish && arguments.Text("granularity", "") == "instruction")
    motion = Motion::kInstruction;
  if (const ThreadIndex thread = ThreadOf(arguments); thread != session_.thread()) {
    session_.SelectThread(thread);
    is_exhausted_ = false;
  }
  if (is_continue && direction == Direction::kForward && is_exhausted_) {
    editor_.Notify("terminated");
  } else {
    Travel(motion, direction);
  }
  return is_continue ? Json{{"allThreadsContinued", true}} : Json();
}

void Debuggee::Travel(Motion motion, Direction direction) {
  is_exhausted_ = false;
  try {
    output_.BeginMove();
    Stop stop = motion == Motion::kContinue && direction == Direction::kForward
                    ? Continue()
                    : session_.Move(motion, direction);
    output_.EndMove(stop);
    Report(std::move(stop));
  } catch (const Error& error) {
    stop_ = {};
    ReportStop("pause", error.what());
  }
}

// A session goes on to the later threads only from one end of a thread. An editor's user expects the next
// hit, in whichever thread that is.
Stop Debuggee::Continue() {
  const debugger::Replay& replay = session_.replay();
  const bool is_from_an_end = session_.is_at_an_end();
  Stop stop = session_.Move(Motion::kContinue, Direction::kForward);
  if (stop.reason != Stop::Reason::kEnd) return stop;
  if (!is_from_an_end) {
    if (replay.ending() == debugger::Replay::Ending::kCutShort) return stop;
    stop = session_.Move(Motion::kContinue, Direction::kForward);
  }
  is_exhausted_ = stop.reason == Stop::Reason::kEnd;
  return stop;
}

void Debuggee::Report(Stop stop) {
  stop_ = std::move(stop);
  if (!stop_.problem.empty()) editor_.PrintLine("the breakpoint's condition has no value: " + stop_.problem);
  switch (stop_.reason) {
    case Stop::Reason::kArrived:
      return ReportStop("step");
    case Stop::Reason::kBreakpoint:
    case Stop::Reason::kWatchpoint: {
      const Breakpoints::Hit hit = breakpoints_.HitOf(stop_.breakpoint);
      const bool is_watch = stop_.reason == Stop::Reason::kWatchpoint;
      return ReportStop(
          hit.reason,
          is_watch ? fmt::format("the value goes from {} to {}", stop_.old_value, stop_.new_value) : "",
          {{"hitBreakpointIds", Json::array({hit.id})}});
    }
    case Stop::Reason::kMessage: {
      const std::string kind = KindOf(*stop_.message), text = DescribeMessage(*stop_.message);
      editor_.PrintLine(text);
      return ReportStop(kind == "printf" ? "entry" : "exception", "", {{"text", Printable(text)}});
    }
    case Stop::Reason::kStart:
      return ReportStop("entry", "the start of the trace");
    case Stop::Reason::kEnd:
      return ReportStop("end", "the end of the trace: " + recording_.DescribeEnding(session_.thread()));
  }
}

// Editors show little of a description, so the console gets it too.
void Debuggee::ReportStop(std::string_view reason, const std::string& description, Json body) {
  frames_.Clear();
  variables_.Clear();
  body["reason"] = reason;
  body["threadId"] = session_.thread() + 1;
  body["allThreadsStopped"] = true;
  if (!description.empty()) {
    body["description"] = Printable(description);
    editor_.PrintLine(description);
  }
  editor_.Notify("stopped", std::move(body));
}

Json Debuggee::Pause(const Arguments& /*arguments*/) {
  ReportStop("pause");
  return {};
}

Json Debuggee::Threads(const Arguments& /*arguments*/) {
  const ThreadIndex first = session_.thread() / kMaxListedThreads * kMaxListedThreads;
  const bool is_one_command = recording_.PeersOf(session_.thread()).size() == recording_.size();
  Json threads = Json::array();
  for (ThreadIndex thread = first; thread < std::min(first + kMaxListedThreads, recording_.size());
       ++thread) {
    const std::string name =
        is_one_command ? NameOfThread(recording_, thread) : DescribeThread(recording_, thread);
    threads.push_back({{"id", thread + 1}, {"name", Printable(name)}});
  }
  return {{"threads", std::move(threads)}};
}

Json Debuggee::StackTrace(const Arguments& arguments) {
  const ThreadIndex thread = ThreadOf(arguments);
  const debugger::Replay& replay = recording_.ReplayOf(thread);
  const std::optional<debugger::Moment> there = session_.MomentIn(thread);
  const debugger::Moment moment = there.value_or(replay.start());
  const std::vector<Frame> stack = Frame::At(replay, moment).Stack();
  const int32_t start = arguments.Integer("startFrame", 0), levels = arguments.Integer("levels", 0);
  if (start < 0 || levels < 0) Fail("'startFrame' and 'levels' can't be negative");
  Json frames = Json::array();
  for (size_t level = start; level < stack.size() && (levels == 0 || std::ssize(frames) < levels); ++level) {
    const Frame& frame = stack[level];
    const Sources::Location location = sources_.LocationOf(frame);
    const std::string_view note = !there               ? " [at its start: it doesn't get here]"
                                  : frame.is_inlined() ? " [inlined]"
                                                       : "";
    frames.push_back({{"id", frames_.Add({thread, moment, level})},
                      {"name", Printable(frame.FunctionName()).append(note)},
                      {"source", location.source},
                      {"line", editor_.LineToEditor(location.line)},
                      {"column", editor_.first_column()},
                      {"instructionPointerReference",
                       AddressText(disassembly_.AddressOf({&replay.code(), frame.instruction()}))}});
  }
  return {{"stackFrames", std::move(frames)}, {"totalFrames", stack.size()}};
}

Json Debuggee::Scopes(const Arguments& arguments) {
  const StackLevel where = frames_[arguments.Integer("frameId")];
  const bool is_current = where.thread == session_.thread() && where.level == 0;
  return {{"scopes", variables_.ScopesOf(where, is_current ? stop_.returned : std::nullopt)}};
}

Json Debuggee::Evaluate(const Arguments& arguments) {
  const std::string text = arguments.Text("expression");
  const StackLevel where = LevelOf(arguments);
  if (arguments.Text("context", "repl") == "repl") {
    if (const std::optional<std::string> answer = RunCommand(where, Trim(text)))
      return {{"result", *answer}, {"variablesReference", 0}};
  }
  return variables_.ResultOf(debugger::Evaluate(where.In(recording_), text));
}

std::optional<std::string> Debuggee::RunCommand(const StackLevel& where, std::string_view line) {
  if (line == "reverse-step" || line == "reverse-finish") {
    if (where.thread != session_.thread()) session_.GoTo(where.thread, where.moment);
    Travel(line == "reverse-step" ? Motion::kStep : Motion::kFinish, Direction::kBackward);
    return "";
  }
  // `thread` is also a name, as in "thread % 2".
  const std::string_view command = line.substr(0, line.find_first_of(" \t"));
  constexpr std::array<std::string_view, 5> kCommands{"why", "lanes", "thread", "info", "print"};
  if (std::ranges::count(kCommands, command) == 0 || IsExpression(line)) return std::nullopt;

  debugger::Session view(recording_, where.thread);
  view.GoTo(where.thread, where.moment);
  const MemoryFile file;
  Output out(file.fd());
  Interpreter interpreter(view, out);
  interpreter.Execute(fmt::format("frame {}", where.level));
  out.text().clear();
  interpreter.Execute(line);
  out.Flush();
  if (command == "thread") {
    session_.GoTo(view.thread(), view.moment());
    is_exhausted_ = false;
    stop_ = {};
    ReportStop("goto");
  }
  return std::string(Trim(file.Text(), "\n"));
}

Json Debuggee::Source(const Arguments& arguments) {
  // The reference outside `source` is the protocol's older form.
  const bool is_in_source = arguments.Object("source").Has("sourceReference") ||
                            (arguments.Has("source") && arguments.Integer("sourceReference", 0) == 0);
  return {{"content", sources_.TextOf(is_in_source ? arguments.Object("source") : arguments)}};
}

Json Debuggee::Disassemble(const Arguments& arguments) {
  const int32_t count = arguments.Integer("instructionCount");
  if (count < 0 || count > kMaxDisassembled)
    Fail("'instructionCount' must be from 0 to {}", kMaxDisassembled);
  const uint64_t first = ParseNumber(arguments.Text("memoryReference")) + arguments.Integer("offset", 0) +
                         arguments.Integer("instructionOffset", 0);
  Json instructions = Json::array();
  for (int32_t step = 0; step < count; ++step) {
    Json row{{"address", AddressText(first + step)}};
    if (const std::optional<Disassembly::Instruction> found = disassembly_.At(first + step)) {
      row["instruction"] = Printable(found->code->Disassemble(found->index));
      row["symbol"] = Printable(found->code->FunctionName(found->index, 0));
      if (const std::optional<Sources::Location> location = sources_.LocationOf(*found))
        row.update({{"location", location->source}, {"line", editor_.LineToEditor(location->line)}});
    } else {
      row.update({{"instruction", ""}, {"presentationHint", "invalid"}});
    }
    instructions.push_back(std::move(row));
  }
  return {{"instructions", std::move(instructions)}};
}

Json Debuggee::ExceptionInfo(const Arguments& arguments) {
  if (stop_.message == nullptr || ThreadOf(arguments) != session_.thread())
    Fail("this thread hasn't stopped at a finding or a panic");
  return {{"exceptionId", KindOf(*stop_.message)},
          {"description", Printable(Trim(stop_.message->Text()))},
          {"breakMode", "always"}};
}

Json Debuggee::DataBreakpointInfo(const Arguments& arguments) {
  const int32_t parent = arguments.Integer("variablesReference", 0);
  const std::optional<std::string> expression =
      parent == 0 ? arguments.Text("name") : variables_.ExpressionOf(parent, arguments.Text("name"));
  if (!expression)
    return {{"dataId", nullptr}, {"description", "only a thread's own variables can be watched"}};
  return {{"dataId", *expression},
          {"description", Printable(*expression)},
          {"accessTypes", Json::array({"write"})}};
}

}  // namespace shaderlog::cli::dap
