#pragma once

#include <unistd.h>

#include <atomic>
#include <string>
#include <thread>

#include "agent/capture/buffer_sizes.h"
#include "agent/capture/capture_filter.h"
#include "agent/capture/change_receiver.h"
#include "agent/capture/drain.h"
#include "agent/capture/notices.h"
#include "agent/capture/probe_scope.h"
#include "agent/capture/shader_registry.h"
#include "agent/capture/submit_tracker.h"
#include "agent/link/link.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// The agent's side of one run. It owns the parts that need no GPU API, and the drain thread.
class Capture {
 public:
  struct Setup {
    AgentOptions options;
    std::string device;
    std::string driver;
    LogAllocator allocate_log;
    bool awaits_change_handler = false;  // See ChangeReceiver.
  };

  // Throws if the program's resource limits leave no room for a run.
  explicit Capture(Setup setup);
  ~Capture() { Finish({}); }

  CaptureFilter& capture_filter() { return capture_filter_; }
  ChangeReceiver& changes() { return changes_; }
  ShaderRegistry& shaders() { return shaders_; }
  Notices& notices() { return notices_; }
  ProbeScope& probe_scope() { return probe_scope_; }
  SubmitTracker& submit_tracker() { return submit_tracker_; }
  CounterReporter& counters() { return counters_; }
  Link& link() { return link_; }
  HeldCells& held_cells() { return shared_.held(); }

  // As in Drain. Features call these before the first submit.
  void OnBatch(BatchObserver observer) { drain_.OnBatch(std::move(observer)); }
  void BeforeEnd(std::function<void()> action) { drain_.BeforeEnd(std::move(action)); }
  // Ends the run once pending submits have finished or `grace` has passed, and returns when the daemon has
  // all of it. The parts can still be called afterwards, but do nothing. Any thread may call it, any number
  // of times.
  void Finish(std::chrono::milliseconds grace);
  // Whether Finish has been called.
  bool is_finished() const { return is_finished_; }
  // Whether a fork copied this from the parent, which has its threads. It must then never be destroyed.
  bool is_inherited() const { return getpid() != pid_; }

 private:
  const pid_t pid_ = getpid();
  std::atomic<bool> is_finished_ = false;
  const BufferSizes sizes_;
  CaptureFilter capture_filter_;
  ChangeReceiver changes_;
  SharedRegion shared_;
  ShaderRegistry shaders_;
  Link link_;
  Notices notices_;
  ProbeScope probe_scope_;
  CounterReporter counters_;
  SubmitTracker submit_tracker_;
  Drain drain_;
  Mutex finish_mutex_;
  std::thread drain_thread_ GUARDED_BY(finish_mutex_);
};

}  // namespace shaderlog::agent
