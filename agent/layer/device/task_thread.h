#pragma once

#include <functional>
#include <map>
#include <thread>

#include "agent/layer/device/device.h"

namespace shaderlog::agent {

// Runs tasks one at a time, off the program's threads. Its thread starts with the first task. Thread-safe.
class TaskThread {
 public:
  TaskThread(Device& device, const char* name) : device_(device), name_(name) {}
  ~TaskThread() { Stop(); }

  // Tasks run in the order of their times. One that throws ends capture.
  void Post(std::function<void()> task, Clock::time_point when = Clock::now());
  // For a task that capture can do without. It is dropped if the program's limits leave no room for the
  // thread.
  void TryPost(std::function<void()> task);
  // Waits for the task that is running, and drops all others, now and later.
  void Stop();

 private:
  void Run();

  Device& device_;
  const char* const name_;
  Mutex mutex_;
  CondVar changed_;
  std::multimap<Clock::time_point, std::function<void()>> tasks_ GUARDED_BY(mutex_);
  bool is_stopped_ GUARDED_BY(mutex_) = false;
  std::thread thread_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
