#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace shaderlog::agent {

// Threads that help one other through a long job. They start with the first job that is worth them, so a
// program that logs little never has them.
class WorkerPool {
 public:
  using Step = std::function<void(size_t part)>;

  // At most half the machine, the rest being the program's and the daemon's.
  static size_t UsualSize();

  explicit WorkerPool(size_t size = UsualSize()) : size_(size) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool();

  // Calls `work` for each part on any thread, and then `finish` for it on this one, in order of part.
  // Work runs only a few parts ahead. The first exception ends the job, and is thrown from here.
  void Run(
      size_t parts, const Step& work, const Step& finish = [](size_t) {});

 private:
  struct Job;

  void Hire();
  void Help();
  bool CanStartPart() const;
  void WorkOnPart(std::unique_lock<std::mutex>& lock);
  void Attempt(std::unique_lock<std::mutex>& lock, const Step& step, size_t part);

  size_t size_;
  std::mutex mutex_;
  std::condition_variable part_available_;
  std::condition_variable part_done_;
  Job* job_ = nullptr;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace shaderlog::agent
