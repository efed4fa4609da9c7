#include "viewer-cli/dap/shader_output.h"

#include <algorithm>

#include "viewer-cli/debugger/describe.h"

namespace shaderlog::cli::dap {
namespace {

constexpr size_t kMaxLinesOfMove = 10'000;

}  // namespace

void ShaderOutput::BeginMove() {
  thread_ = session_.thread();
  moment_ = session_.moment();
  lines_ = 0;
}

void ShaderOutput::Log(const std::string& text) {
  PrintUpTo(session_.thread(), session_.moment());
  Print(session_.moment(), text);
}

void ShaderOutput::EndMove(const debugger::Stop& stop) {
  // A search of the later threads that finds no stop comes back to its first thread.
  if (stop.reason == debugger::Stop::Reason::kEnd) {
    PrintUpTo(thread_, session_.recording().ReplayOf(thread_).end());
  } else {
    PrintUpTo(session_.thread(), session_.moment());
  }
  if (lines_ > kMaxLinesOfMove)
    editor_.PrintLine(fmt::format("({} left out)", Counted(lines_ - kMaxLinesOfMove, "more line")));
}

void ShaderOutput::PrintUpTo(debugger::ThreadIndex thread, debugger::Moment moment) {
  const debugger::Replay& replay = session_.recording().ReplayOf(thread_);
  const debugger::Moment end = thread == thread_ ? moment : replay.end();
  for (auto placed =
           std::ranges::lower_bound(replay.messages(), moment_, {}, &debugger::PlacedMessage::moment);
       placed != replay.messages().end() && placed->moment < end; ++placed) {
    if (!placed->message->site->check() && !placed->message->is_panic())
      Print(placed->moment, DescribeMessage(*placed->message));
  }
  moment_ = thread == thread_ ? moment : 0;
  if (std::exchange(thread_, thread) != thread) PrintUpTo(thread, moment);
}

void ShaderOutput::Print(debugger::Moment moment, std::string_view text) {
  if (++lines_ > kMaxLinesOfMove) return;
  const debugger::Recording& recording = session_.recording();
  const Sources::Location location =
      sources_.LocationOf(debugger::Frame::At(recording.ReplayOf(thread_), moment));
  const std::string thread = recording.chosen() > 1 ? NameOfThread(recording, thread_) + ": " : "";
  editor_.Notify("output", {{"category", "stdout"},
                            {"output", thread + Printable(text) + '\n'},
                            {"source", location.source},
                            {"line", editor_.LineToEditor(location.line)}});
}

}  // namespace shaderlog::cli::dap
