#pragma once

#include <functional>
#include <map>
#include <thread>

#include "agent/layer/device/device.h"

namespace shaderlog::agent {

// Runs tasks one at a time, off the program's threads. Its thread starts with the first task. Thread-safe.
class BuildThread {
 public:
  explicit BuildThread(Device& device) : device_(device) {}
  ~BuildThread() { Stop(); }

  // Tasks run in the order of their times. One that throws ends capture.
  void Post(std::function<void()> task, Clock::time_point when = Clock::now());
  // Waits for the task that is running, and drops all others, now and later.
  void Stop();

 private:
  void Run();

  Device& device_;
  Mutex mutex_;
  CondVar changed_;
  std::multimap<Clock::time_point, std::function<void()>> tasks_ GUARDED_BY(mutex_);
  bool is_stopped_ GUARDED_BY(mutex_) = false;
  std::thread thread_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
