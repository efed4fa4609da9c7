#include "viewer-cli/dap/adapter.h"

#include <functional>
#include <map>

#include "viewer-cli/dap/loading.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli::dap {
namespace {

constexpr size_t kMaxWaitingRequests = 1000;
// A failed launch is the clearest way to say that nothing was traced, so `launch` is answered when the
// program has ended. But VS Code has no Pause or Stop until then. An editor that can show progress waits only
// this long.
constexpr std::chrono::seconds kLaunchPatience{2};
constexpr std::string_view kProgressId = "recording";

using TraceHandler = std::function<Json(Debuggee&, const Arguments&)>;

TraceHandler Moving(debugger::Motion motion, debugger::Direction direction) {
  return [=](Debuggee& debuggee, const Arguments& arguments) {
    return debuggee.Move(arguments, motion, direction);
  };
}

const std::map<std::string_view, TraceHandler>& TraceHandlers() {
  using enum debugger::Motion;
  using enum debugger::Direction;
  static const std::map<std::string_view, TraceHandler> handlers{
      {"continue", Moving(kContinue, kForward)},
      {"next", Moving(kNext, kForward)},
      {"stepIn", Moving(kStep, kForward)},
      {"stepOut", Moving(kFinish, kForward)},
      {"stepBack", Moving(kNext, kBackward)},
      {"reverseContinue", Moving(kContinue, kBackward)},
      {"pause", &Debuggee::Pause},
      {"threads", &Debuggee::Threads},
      {"stackTrace", &Debuggee::StackTrace},
      {"scopes", &Debuggee::Scopes},
      {"variables", &Debuggee::Variables},
      {"evaluate", &Debuggee::Evaluate},
      {"source", &Debuggee::Source},
      {"disassemble", &Debuggee::Disassemble},
      {"exceptionInfo", &Debuggee::ExceptionInfo},
      {"dataBreakpointInfo", &Debuggee::DataBreakpointInfo}};
  return handlers;
}

// Whatever goes wrong with a request, its sender hears of it and the session goes on.
template <typename Work>
void RespondWith(Editor& editor, const Request& request, Work work) {
  std::optional<Json> body;
  try {
    body = work();
  } catch (const OutputClosed&) {
    throw;
  } catch (const std::exception& error) {
    editor.Flush();  // What was printed may explain it.
    return editor.Refuse(request, error.what());
  }
  if (body) editor.Respond(request, std::move(*body));
}

}  // namespace

void Adapter::Handle(const Request& request) {
  RespondWith(editor_, request, [&] { return Answer(request); });
  StartIfReady();
}

std::optional<Json> Adapter::Answer(const Request& request) {
  if (!request.problem.empty()) {
    // An editor can't match such a response to a request, and may not show it.
    if (request.seq == 0) editor_.PrintLine(request.problem);
    Fail("{}", request.problem);
  }
  const std::string& command = request.command;
  const Arguments arguments(request.arguments);
  if (command == "initialize") return Initialize(arguments);
  if (command == "launch") {
    Launch(request);
    return std::nullopt;
  }
  if (command == "attach") {
    Configure(request);
    Open();
  } else if (command == "configurationDone") {
    is_configured_ = true;
  } else if (command == "setExceptionBreakpoints") {
    if (debuggee_) debuggee_->NoteNewBreakpoints();
    return breakpoints_.SetOnExceptions(arguments);
  } else if (command == "terminate") {
    CancelLaunch();
    editor_.Notify("terminated");
  } else if (command == "disconnect") {
    CancelLaunch();
    is_disconnected_ = true;
  } else if (command == "threads" && !debuggee_) {
    // Editors pause a thread, so the program needs one.
    Json threads = Json::array();
    if (is_recording_)
      threads.push_back({{"id", 1}, {"name", "recording " + Printable(FileName(configuration_.program[0]))}});
    return Json{{"threads", std::move(threads)}};
  } else if (!is_recording_) {
    return AnswerAboutTrace(request);
  } else if (command == "pause") {
    recorder_->Interrupt();
  } else {
    if (waiting_.size() == kMaxWaitingRequests) Fail("too many requests are waiting for the program to end");
    waiting_.push_back(request);
    return std::nullopt;
  }
  return Json();
}

Json Adapter::AnswerAboutTrace(const Request& request) {
  static const std::map<std::string_view, Json (Breakpoints::*)(const Arguments&)> setters{
      {"setBreakpoints", &Breakpoints::SetInSource},
      {"setFunctionBreakpoints", &Breakpoints::SetOnFunctions},
      {"setDataBreakpoints", &Breakpoints::SetOnData}};
  const Arguments arguments(request.arguments);
  if (const auto setter = setters.find(request.command); setter != setters.end()) {
    if (debuggee_) debuggee_->NoteNewBreakpoints();
    return (breakpoints_.*setter->second)(arguments);
  }
  const auto handler = TraceHandlers().find(request.command);
  if (handler == TraceHandlers().end()) Fail("the request '{}' isn't supported", request.command);
  if (!debuggee_) Fail("there is no trace yet; 'launch' or 'attach' comes first");
  return handler->second(*debuggee_, arguments);
}

Json Adapter::Initialize(const Arguments& arguments) {
  editor_.Initialize(arguments);
  shows_progress_ = arguments.Flag("supportsProgressReporting");
  editor_.Notify("initialized");
  Json capabilities{{"exceptionBreakpointFilters", Breakpoints::ExceptionFilters()}};
  for (const char* feature :
       {"supportsConfigurationDoneRequest", "supportsConditionalBreakpoints", "supportsFunctionBreakpoints",
        "supportsDataBreakpoints", "supportsLogPoints", "supportsStepBack", "supportsSteppingGranularity",
        "supportsEvaluateForHovers", "supportsDelayedStackTraceLoading", "supportsDisassembleRequest",
        "supportsExceptionInfoRequest", "supportsTerminateRequest"})
    capabilities[feature] = true;
  return capabilities;
}

void Adapter::Configure(const Request& request) {
  if (is_recording_ || debuggee_) Fail("this session already has a program or a trace");
  configuration_ = Configuration::From(request);
  for (const std::string& warning : configuration_.warnings) editor_.PrintLine(warning);
}

void Adapter::Launch(const Request& request) {
  Configure(request);
  endpoints_.RequireLocal("launch");
  configuration_.filter = WithNextFrame(std::move(configuration_.filter), 0);
  recorder_ = std::make_unique<Recorder>(endpoints_, configuration_);
  is_recording_ = true;
  launch_ = request;
  if (shows_progress_) launch_deadline_ = Clock::now() + kLaunchPatience;
  editor_.PrintLine("recording until the program ends; Pause ends it");
  editor_.Notify("thread", {{"reason", "started"}, {"threadId", 1}});
  editor_.Flush();
}

void Adapter::FollowProgram() {
  if (!recorder_) return;
  recorder_->Forward(editor_);
  editor_.Flush();
  if (is_recording_ && recorder_->is_finished()) {
    FinishLaunch();
  } else if (launch_ && launch_deadline_ && Clock::now() >= *launch_deadline_) {
    editor_.Notify("progressStart", {{"progressId", kProgressId},
                                     {"title", "Recording " + Printable(FileName(configuration_.program[0]))},
                                     {"message", "Pause ends it, and opens the trace"}});
    editor_.Respond(*launch_);
    launch_.reset();
  }
}

void Adapter::FinishLaunch() {
  is_recording_ = false;
  const auto open = [&] {
    configuration_.filter.push_back(recorder_->TakeRun());
    Open();
    return std::optional(Json());
  };
  if (const std::optional<Request> launch = std::exchange(launch_, std::nullopt)) {
    RespondWith(editor_, *launch, open);
  } else {
    editor_.Notify("progressEnd", {{"progressId", kProgressId}});
    try {
      open();
    } catch (const std::exception& error) {
      editor_.PrintLine(error.what());
      editor_.Print("important", Printable(error.what()));
      editor_.Notify("terminated");
    }
    editor_.Flush();
  }
  for (const Request& request : std::exchange(waiting_, {}))
    RespondWith(editor_, request, [&] { return Answer(request); });
  StartIfReady();
}

void Adapter::CancelLaunch() {
  recorder_.reset();
  is_recording_ = false;
  if (launch_) editor_.Refuse(*launch_, "cancelled");
  launch_.reset();
  for (const Request& request : std::exchange(waiting_, {})) editor_.Refuse(request, "cancelled");
}

void Adapter::Open() {
  debuggee_ = std::make_unique<Debuggee>(Load(endpoints_, configuration_, editor_), configuration_, editor_,
                                         breakpoints_);
}

void Adapter::StartIfReady() {
  if (!debuggee_ || !is_configured_ || std::exchange(has_started_, true)) return;
  debuggee_->Start();
  editor_.Flush();
}

}  // namespace shaderlog::cli::dap
