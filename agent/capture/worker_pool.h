#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "lib/base/mutex.h"

namespace shaderlog::agent {

// Threads that share a long job with the thread that runs it. Thread-safe.
//
// They start with the first job that is long enough, so a program that logs little never has them.
class WorkerPool {
 public:
  using Step = std::function<void(size_t part)>;

  // Half the machine's cores, up to eight. The rest are left to the program and the daemon.
  static size_t DefaultSize();
  // The pool that the drains of all this library's runs share. Its threads end when the last reference goes.
  static std::shared_ptr<WorkerPool> ForProcess();

  explicit WorkerPool(size_t size) : size_(size) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Calls `work` for each part on any thread, and then `finish` for it on this one, in order of part.
  // Work runs only a few parts ahead. The first exception ends the job, and is thrown from here.
  //
  // The caller works too, so the job ends even if other jobs keep all the pool's threads.
  void Run(
      size_t parts, const Step& work, const Step& finish = [](size_t) {});

 private:
  struct Job;

  void StartThreads() REQUIRES(mutex_);
  void Serve();
  void WorkOnPart(Job& job) REQUIRES(mutex_);
  void RunStep(Job& job, const Step& step, size_t part) REQUIRES(mutex_);

  Mutex mutex_;
  CondVar part_available_;
  CondVar part_done_;
  size_t size_ GUARDED_BY(mutex_);
  std::vector<Job*> shared_jobs_ GUARDED_BY(mutex_);  // The mutex guards every job's members too.
  bool stopping_ GUARDED_BY(mutex_) = false;
  std::vector<std::thread> threads_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
