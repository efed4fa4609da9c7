#include "agent/layer/submit/readback_reader.h"

#include <algorithm>

#include "agent/link/process_safety.h"

namespace shaderlog::agent {
namespace {

// How often other queues' fences are looked at.
constexpr std::chrono::milliseconds kPollInterval{2};
constexpr size_t kMaxQueuedBytes = 256 * kMiB;

Fence::State StateOf(const Readback& job) { return job.fence ? job.fence->Wait({}) : Fence::State::kPending; }

}  // namespace

size_t ReadbackReader::QueuedBytes() const {
  size_t bytes = 0;
  for (const auto& job : jobs_) bytes += job->bytes();
  return bytes;
}

void ReadbackReader::AwaitRoom() {
  const MutexLock lock(mutex_);
  while (is_reading_ && QueuedBytes() > kMaxQueuedBytes) changed_.Wait(mutex_);
}

void ReadbackReader::Add(std::shared_ptr<Readback> job) {
  const MutexLock lock(mutex_);
  if (!is_stopping_ && !thread_.joinable()) thread_ = StartThread(thread_name_, [this] { Run(); });
  jobs_.push_back(std::move(job));
}

void ReadbackReader::OnSubmitted(const std::shared_ptr<Readback>& job, VkResult result,
                                 const TrackedSubmit& tracked, const std::shared_ptr<const Fence>& fence) {
  // If the GPU got the job but no fence follows it, nothing can tell when it is done. It then stays for good.
  if (!fence) {
    if (result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST) Remove(job);
    return;
  }
  const MutexLock lock(mutex_);
  job->tracked = tracked;
  job->fence = fence;
  changed_.NotifyAll();
}

void ReadbackReader::Remove(const std::shared_ptr<Readback>& job) {
  const MutexLock lock(mutex_);
  jobs_.remove(job);
  changed_.NotifyAll();
}

void ReadbackReader::Hold(const std::shared_ptr<void>& hold,
                          const std::function<bool(const Readback&)>& test) {
  const MutexLock lock(mutex_);
  for (const auto& job : jobs_) {
    if (test(*job) && StateOf(*job) == Fence::State::kPending) job->holds.push_back(hold);
  }
}

void ReadbackReader::AwaitRead(std::span<const uint64_t> submits, Clock::time_point deadline) {
  const auto is_awaited = [&](const auto& job) {
    return job->fence && std::ranges::count(submits, job->tracked.submit) != 0;
  };
  const MutexLock lock(mutex_);
  while (!is_stopping_) {
    const auto job = std::ranges::find_if(jobs_, is_awaited);
    if (job == jobs_.end() || (Clock::now() >= deadline && StateOf(**job) == Fence::State::kPending)) return;
    changed_.WaitUntil(mutex_, Clock::now() + kPollInterval);
  }
}

void ReadbackReader::Finish() {
  const MutexLock lock(mutex_);
  is_stopping_ = true;
  changed_.NotifyAll();
  if (thread_.joinable()) {
    std::thread thread = std::move(thread_);
    const MutexUnlock unlock(mutex_);
    thread.join();
  }
  if (!jobs_.empty()) capture_.counters().NoteUncountedLoss();
}

void ReadbackReader::Run() {
  for (Jobs finished = AwaitFinished(); !finished.empty(); finished = AwaitFinished()) {
    for (; !finished.empty(); finished.pop_front()) {
      const Readback& job = *finished.front();
      try {
        if (StateOf(job) != Fence::State::kFinished) Fail("the device was lost");
        job.Read(capture_, log_);
      } catch (const std::exception&) {
        capture_.counters().NoteUncountedLoss();
      }
      Remove(finished.front());
    }
  }
}

// In the order of their submits. Empty once it is time to stop.
ReadbackReader::Jobs ReadbackReader::AwaitFinished() {
  const MutexLock lock(mutex_);
  is_reading_ = false;
  changed_.NotifyAll();
  while (true) {
    while (jobs_.empty() && !is_stopping_) changed_.Wait(mutex_);
    // Newest first, so that no job is found finished without those ahead of it on its queue.
    Jobs finished;
    std::copy_if(jobs_.rbegin(), jobs_.rend(), std::front_inserter(finished),
                 [](const auto& job) { return StateOf(*job) != Fence::State::kPending; });
    is_reading_ = !finished.empty();
    if (is_reading_ || is_stopping_) return finished;
    if (const std::shared_ptr<const Fence> oldest = jobs_.front()->fence) {
      const MutexUnlock unlock(mutex_);
      oldest->Wait(kPollInterval);
    } else {
      changed_.WaitUntil(mutex_, Clock::now() + kPollInterval);
    }
  }
}

}  // namespace shaderlog::agent
