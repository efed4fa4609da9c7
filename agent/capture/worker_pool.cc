#include "agent/capture/worker_pool.h"

#include <algorithm>
#include <exception>
#include <system_error>

#include "agent/link/process_safety.h"

namespace shaderlog::agent {
namespace {

constexpr size_t kLeastPartsWorthHelp = 8;
// Bounds the memory of parts that wait to be finished.
constexpr size_t kMaxPartsAhead = 24;

}  // namespace

struct WorkerPool::Job {
  const Step& work;
  std::vector<bool> is_done;  // By part.
  size_t started = 0;
  size_t running = 0;
  size_t finished = 0;
  std::exception_ptr failure;
};

size_t WorkerPool::UsualSize() { return std::min(std::thread::hardware_concurrency() / 2, 4U); }

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  part_available_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::Run(size_t parts, const Step& work, const Step& finish) {
  const bool wants_help = parts >= kLeastPartsWorthHelp;
  if (wants_help) Hire();

  Job job{work, std::vector<bool>(parts)};
  std::unique_lock lock(mutex_);
  job_ = &job;
  while (job.finished < parts && !job.failure) {
    if (wants_help && CanStartPart()) part_available_.notify_all();
    if (job.is_done[job.finished]) {
      Attempt(lock, finish, job.finished);
      ++job.finished;
    } else if (CanStartPart()) {
      WorkOnPart(lock);
    } else {
      part_done_.wait(lock);
    }
  }
  part_done_.wait(lock, [&] { return job.running == 0; });
  job_ = nullptr;
  if (job.failure) std::rethrow_exception(job.failure);
}

void WorkerPool::Hire() try {
  threads_.reserve(size_);
  while (threads_.size() < size_) threads_.push_back(StartThread("shaderlog-crew", [this] { Help(); }));
} catch (const std::system_error&) {
  size_ = threads_.size();  // Fewer will do, even none.
}

void WorkerPool::Help() {
  std::unique_lock lock(mutex_);
  while (true) {
    part_available_.wait(lock, [&] { return stopping_ || CanStartPart(); });
    if (stopping_) return;
    WorkOnPart(lock);
    part_done_.notify_one();
  }
}

bool WorkerPool::CanStartPart() const {
  return job_ != nullptr && !job_->failure &&
         job_->started < std::min(job_->is_done.size(), job_->finished + kMaxPartsAhead);
}

void WorkerPool::WorkOnPart(std::unique_lock<std::mutex>& lock) {
  const size_t part = job_->started++;
  ++job_->running;
  Attempt(lock, job_->work, part);
  --job_->running;
  job_->is_done[part] = true;
}

void WorkerPool::Attempt(std::unique_lock<std::mutex>& lock, const Step& step, size_t part) {
  std::exception_ptr failure;
  lock.unlock();
  try {
    step(part);
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  lock.lock();
  if (!job_->failure) job_->failure = failure;
}

}  // namespace shaderlog::agent
