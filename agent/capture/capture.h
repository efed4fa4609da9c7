#pragma once

#include <mutex>
#include <string>
#include <thread>

#include "agent/capture/capture_filter.h"
#include "agent/capture/drain.h"
#include "agent/capture/notices.h"
#include "agent/capture/probe_scope.h"
#include "agent/capture/shader_registry.h"
#include "agent/capture/submit_tracker.h"
#include "agent/link/link.h"

namespace shaderlog::agent {

// One run, from the agent's side: its parts, wired together, and their threads.
class Capture {
 public:
  struct Setup {
    AgentOptions options;
    std::string device;
    std::string driver;
    LogAllocator allocate_log;
    BatchObserver observer;  // May be empty.
  };

  explicit Capture(Setup setup);
  ~Capture() { Finish({}); }

  ShaderRegistry& shaders() { return shaders_; }
  Notices& notices() { return notices_; }
  ProbeScope& probe_scope() { return probe_scope_; }
  SubmitTracker& submit_tracker() { return submit_tracker_; }
  Link& link() { return link_; }

  // Gives another source of records its last word, however the run ends. Set it before the first submit.
  void BeforeEnd(std::function<void()> action) { before_end_ = std::move(action); }
  // Ends the run, once pending submits have finished or `grace` has passed, and returns when the daemon has
  // it all. The parts stay usable, and do nothing. Any thread may call it, any number of times.
  void Finish(std::chrono::milliseconds grace);

 private:
  CaptureFilter capture_filter_;
  SharedRegion shared_;
  ShaderRegistry shaders_;
  Link link_;
  Notices notices_;
  ProbeScope probe_scope_;
  SubmitTracker submit_tracker_;
  Drain drain_;
  std::function<void()> before_end_;
  std::mutex finish_mutex_;
  std::thread drain_thread_;
};

}  // namespace shaderlog::agent
