#include "agent/layer/submit/completions.h"

namespace shaderlog::agent {

void Completions::AddSubmit(VkQueue queue, uint64_t submit) {
  const MutexLock lock(mutex_);
  std::deque<uint64_t>& submits = unseen_[queue];
  submits.push_back(submit);
  if (submits.size() > kMaxEntries) submits.pop_front();
}

void Completions::AddFence(VkQueue queue, VkFence fence) {
  if (fence == VK_NULL_HANDLE) return;
  const MutexLock lock(mutex_);
  fences_[fence] = MarkOn(queue);
}

void Completions::AddSignals(VkQueue queue, std::span<const TimelineSignal> signals) {
  for (const auto& [semaphore, value] : signals) {
    const MutexLock lock(mutex_);
    std::map<uint64_t, Mark>& marks = timelines_[semaphore];
    marks[value] = MarkOn(queue);
    if (marks.size() > kMaxEntries) marks.erase(marks.begin());
  }
}

Completions::Mark Completions::MarkNow(VkQueue queue) {
  const MutexLock lock(mutex_);
  return MarkOn(queue);
}

std::vector<uint64_t> Completions::FenceSignalled(VkFence fence) {
  const MutexLock lock(mutex_);
  std::vector<uint64_t> finished;
  if (const auto found = fences_.find(fence); found != fences_.end()) Take(found->second, finished);
  return finished;
}

std::vector<uint64_t> Completions::SemaphoreReached(VkSemaphore semaphore, uint64_t value) {
  const MutexLock lock(mutex_);
  std::vector<uint64_t> finished;
  std::map<uint64_t, Mark>& marks = timelines_[semaphore];
  for (; !marks.empty() && marks.begin()->first <= value; marks.erase(marks.begin())) {
    Take(marks.begin()->second, finished);
  }
  return finished;
}

std::vector<uint64_t> Completions::MarkReached(Mark mark) {
  const MutexLock lock(mutex_);
  std::vector<uint64_t> finished;
  Take(mark, finished);
  return finished;
}

void Completions::Forget(VkFence fence) {
  const MutexLock lock(mutex_);
  fences_.erase(fence);
}

void Completions::Forget(VkSemaphore semaphore) {
  const MutexLock lock(mutex_);
  timelines_.erase(semaphore);
}

Completions::Mark Completions::MarkOn(VkQueue queue) {
  const std::deque<uint64_t>& submits = unseen_[queue];
  return {queue, submits.empty() ? 0 : submits.back() + 1};
}

void Completions::Take(Mark mark, std::vector<uint64_t>& finished) {
  std::deque<uint64_t>& submits = unseen_[mark.queue];
  for (; !submits.empty() && submits.front() < mark.end; submits.pop_front())
    finished.push_back(submits.front());
}

}  // namespace shaderlog::agent
