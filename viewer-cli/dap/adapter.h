#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lib/base/time.h"
#include "viewer-cli/dap/debuggee.h"
#include "viewer-cli/dap/recorder.h"

namespace shaderlog::cli::dap {

// Answers the requests of one debug session. The trace is opened by `attach`, or when the program of `launch`
// has ended. It starts to move once the editor has also sent `configurationDone`, in either order. The
// arguments must outlive it.
class Adapter {
 public:
  Adapter(const client::Endpoints& endpoints, Editor& editor)
      : endpoints_(endpoints), editor_(editor), breakpoints_(editor) {}

  // Answers it, now or when the recording ends.
  void Handle(const Request& request);
  // Call FollowProgram when one of these is readable, or at the deadline.
  std::vector<int> descriptors() const { return recorder_ ? recorder_->descriptors() : std::vector<int>(); }
  std::optional<Clock::time_point> deadline() const { return launch_ ? launch_deadline_ : std::nullopt; }
  void FollowProgram();
  bool is_disconnected() const { return is_disconnected_; }

 private:
  // Returns the response's body, or nothing if the response comes later.
  std::optional<Json> Answer(const Request& request);
  Json AnswerAboutTrace(const Request& request);
  Json Initialize(const Arguments& arguments);
  void Configure(const Request& request);
  void Launch(const Request& request);
  void FinishLaunch();
  void CancelLaunch();
  void Open();
  void StartIfReady();

  const client::Endpoints& endpoints_;
  Editor& editor_;
  Breakpoints breakpoints_;
  Configuration configuration_;
  std::unique_ptr<Recorder> recorder_;
  std::unique_ptr<Debuggee> debuggee_;
  std::optional<Request> launch_;  // Set until it is answered.
  std::optional<Clock::time_point> launch_deadline_;
  // Requests that need the trace. So a breakpoint's response can say whether it is verified.
  std::vector<Request> waiting_;
  bool shows_progress_ = false;
  bool is_recording_ = false, is_configured_ = false, has_started_ = false, is_disconnected_ = false;
};

}  // namespace shaderlog::cli::dap
