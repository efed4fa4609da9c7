#include "agent/capture/worker_pool.h"

#include <algorithm>
#include <exception>

#include "agent/link/process_safety.h"
#include "agent/link/resource_limits.h"
#include "lib/base/assert.h"
#include "lib/base/error.h"

namespace shaderlog::agent {

namespace {

// A shorter job isn't worth waking a thread for.
constexpr size_t kMinPartsToShare = 8;
// Bounds the memory of parts that wait to be finished.
constexpr size_t kMaxPartsAhead = 48;

}  // namespace

struct WorkerPool::Job {
  bool CanStartPart() const {
    return !failure && started < std::min(is_done.size(), finished + kMaxPartsAhead);
  }

  const Step& work;
  std::vector<bool> is_done;  // By part.
  size_t started = 0;
  size_t running = 0;
  size_t finished = 0;
  std::exception_ptr failure;
};

size_t WorkerPool::DefaultSize() {
  const size_t size = std::min(std::thread::hardware_concurrency() / 2, 8U);
  return MemoryAllowance(size).bytes != 0 ? size : 0;
}

std::shared_ptr<WorkerPool> WorkerPool::ForProcess() {
  struct Current {
    Mutex mutex;
    std::weak_ptr<WorkerPool> pool GUARDED_BY(mutex);
  };
  static auto* current = new Current;  // Outlives the program's static destructors.
  const MutexLock lock(current->mutex);
  std::shared_ptr<WorkerPool> pool = current->pool.lock();
  if (!pool) {
    pool = std::make_shared<WorkerPool>(DefaultSize());
    current->pool = pool;
  }
  return pool;
}

WorkerPool::~WorkerPool() {
  {
    const MutexLock lock(mutex_);
    SHADERLOG_ASSERT(shared_jobs_.empty());
    stopping_ = true;
  }
  part_available_.NotifyAll();
  for (std::thread& thread : threads_) thread.join();
}

void WorkerPool::Run(size_t parts, const Step& work, const Step& finish) {
  Job job{work, std::vector<bool>(parts)};
  const bool is_shared = parts >= kMinPartsToShare;
  const MutexLock lock(mutex_);
  if (is_shared) {
    StartThreads();
    shared_jobs_.push_back(&job);
  }
  while (job.finished < parts && !job.failure) {
    // Waking a thread costs as much as finishing a part, so they are woken only for many.
    if (is_shared && job.CanStartPart() && job.started - job.finished <= kMaxPartsAhead / 2)
      part_available_.NotifyAll();
    if (job.is_done[job.finished]) {
      RunStep(job, finish, job.finished);
      ++job.finished;
    } else if (job.CanStartPart()) {
      WorkOnPart(job);
    } else {
      part_done_.Wait(mutex_);
    }
  }
  while (job.running != 0) part_done_.Wait(mutex_);
  std::erase(shared_jobs_, &job);
  if (job.failure) std::rethrow_exception(job.failure);
}

void WorkerPool::StartThreads() {
  try {
    threads_.reserve(size_);
    while (threads_.size() < size_) threads_.push_back(StartThread("shaderlog-pool", [this] { Serve(); }));
  } catch (const Error&) {
    size_ = threads_.size();  // Fewer will do, even none.
  }
}

void WorkerPool::Serve() {
  const MutexLock lock(mutex_);
  while (!stopping_) {
    const auto job = std::ranges::find_if(shared_jobs_, &Job::CanStartPart);
    if (job == shared_jobs_.end()) {
      part_available_.Wait(mutex_);
    } else {
      WorkOnPart(**job);
      part_done_.NotifyAll();
    }
  }
}

void WorkerPool::WorkOnPart(Job& job) {
  const size_t part = job.started;
  ++job.started;
  ++job.running;
  RunStep(job, job.work, part);
  --job.running;
  job.is_done[part] = true;
}

void WorkerPool::RunStep(Job& job, const Step& step, size_t part) {
  std::exception_ptr failure;
  {
    const MutexUnlock unlock(mutex_);
    try {
      step(part);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }
  if (!job.failure) job.failure = failure;
}

}  // namespace shaderlog::agent
