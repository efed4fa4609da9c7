// The pool of threads that the daemon and the CLI each have one of.
//
// A thread that needs the result of a task that no worker has started runs the task itself. A task waits only
// for tasks that it made, so the pool can't deadlock, and a caller goes on even while every worker is busy
// with others' tasks. Each caller bounds how many tasks it has under way.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "lib/base/mutex.h"

namespace shaderlog {

// Workers take a task only when none of a higher priority is queued.
enum class Priority : uint8_t { kHighest, kHigh, kLow };

// Any thread may submit tasks. The pool must outlive them.
class WorkerPool {
 public:
  template <typename Result>
  class Task;

  // One thread for each core, up to eight.
  static size_t DefaultSize();

  explicit WorkerPool(size_t size = DefaultSize());
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() { Stop(); }

  size_t size() const { return threads_.size(); }

 private:
  // A function that runs at most once, on whichever thread gets to it first.
  class Job {
   public:
    explicit Job(std::function<void()> work) : work_(std::move(work)) {}

    void RunIfQueued() EXCLUDES(mutex_);
    // Runs the function, or waits for the thread that does. Throws what the function threw.
    void Finish() EXCLUDES(mutex_);
    // Keeps the function from starting, or waits for it if it has started.
    void Cancel() EXCLUDES(mutex_);

   private:
    Mutex mutex_;
    CondVar ended_;
    std::function<void()> work_ GUARDED_BY(mutex_);  // Null once it has started or been cancelled.
    bool is_running_ GUARDED_BY(mutex_) = false;
    std::exception_ptr failure_ GUARDED_BY(mutex_);
  };

  void Enqueue(Priority priority, std::weak_ptr<Job> job) EXCLUDES(mutex_);
  // Waits for the most urgent job. Returns null when the pool stops.
  std::shared_ptr<Job> Dequeue() EXCLUDES(mutex_);
  void Work() EXCLUDES(mutex_);
  void Stop() EXCLUDES(mutex_);

  Mutex mutex_;
  CondVar changed_;
  std::array<std::deque<std::weak_ptr<Job>>, 3> queues_ GUARDED_BY(mutex_);  // By priority.
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::vector<std::thread> threads_;
};

// A call that is handed to the pool. Destroying the task cancels the call, or waits for it if it has started,
// so the call may refer to anything that outlives the task.
template <typename Result>
class WorkerPool::Task {
 public:
  Task(WorkerPool& pool, Priority priority, std::function<Result()> call)
      : job_(std::make_shared<Job>([this, call = std::move(call)] { result_ = call(); })) {
    pool.Enqueue(priority, job_);
  }
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task() { job_->Cancel(); }

  // Returns the call's result once there is one, or throws what the call threw.
  Result& Get() {
    job_->Finish();
    return *result_;
  }

 private:
  std::optional<Result> result_;
  const std::shared_ptr<Job> job_;
};

// Names the calling thread for debuggers and `top -H`. The kernel's limit is 15 bytes.
void NameThisThread(const char* name);

}  // namespace shaderlog
