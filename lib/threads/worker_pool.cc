#include "lib/threads/worker_pool.h"

#include <pthread.h>

#include <algorithm>

namespace shaderlog {

void WorkerPool::Job::RunIfQueued() {
  const MutexLock lock(mutex_);
  if (!work_) return;
  std::function<void()> work = std::exchange(work_, nullptr);
  std::exception_ptr failure;
  is_running_ = true;
  {
    const MutexUnlock unlock(mutex_);
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    work = nullptr;  // Frees what the function holds before its result is taken.
  }
  is_running_ = false;
  failure_ = std::move(failure);
  ended_.NotifyAll();
}

void WorkerPool::Job::Finish() {
  RunIfQueued();
  const MutexLock lock(mutex_);
  while (is_running_) ended_.Wait(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void WorkerPool::Job::Cancel() {
  const MutexLock lock(mutex_);
  work_ = nullptr;
  while (is_running_) ended_.Wait(mutex_);
  failure_ = nullptr;  // A worker may hold the job longest, but the exception is the caller's to destroy.
}

size_t WorkerPool::DefaultSize() { return std::clamp(std::thread::hardware_concurrency(), 1U, 8U); }

WorkerPool::WorkerPool(size_t size) {
  try {
    while (threads_.size() < size) threads_.emplace_back(&WorkerPool::Work, this);
  } catch (...) {
    Stop();
    throw;
  }
}

void WorkerPool::Enqueue(Priority priority, std::weak_ptr<Job> job) {
  {
    const MutexLock lock(mutex_);
    queues_[static_cast<size_t>(priority)].push_back(std::move(job));
  }
  changed_.NotifyOne();
}

std::shared_ptr<WorkerPool::Job> WorkerPool::Dequeue() {
  const MutexLock lock(mutex_);
  while (!stopping_) {
    for (std::deque<std::weak_ptr<Job>>& queue : queues_) {
      while (!queue.empty()) {
        std::shared_ptr<Job> job = queue.front().lock();
        queue.pop_front();
        if (job) return job;
      }
    }
    changed_.Wait(mutex_);
  }
  return nullptr;
}

void WorkerPool::Work() {
  NameThisThread("worker");
  while (const std::shared_ptr<Job> job = Dequeue()) job->RunIfQueued();
}

void WorkerPool::Stop() {
  {
    const MutexLock lock(mutex_);
    stopping_ = true;
  }
  changed_.NotifyAll();
  for (std::thread& thread : threads_) thread.join();
}

void NameThisThread(const char* name) { pthread_setname_np(pthread_self(), name); }

}  // namespace shaderlog
