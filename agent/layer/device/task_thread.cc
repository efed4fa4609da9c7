#include "agent/layer/device/task_thread.h"

#include "agent/link/process_safety.h"
#include "agent/link/resource_limits.h"

namespace shaderlog::agent {

void TaskThread::Post(std::function<void()> task, Clock::time_point when) {
  if (IsForkedChild()) return;
  const MutexLock lock(mutex_);
  if (is_stopped_) return;
  if (!thread_.joinable()) thread_ = StartThread(name_, [this] { Run(); });
  tasks_.emplace(when, std::move(task));
  changed_.NotifyOne();
}

void TaskThread::TryPost(std::function<void()> task) try {
  if (IsForkedChild()) return;
  {
    const MutexLock lock(mutex_);
    if (!thread_.joinable() && MemoryAllowance(1).bytes == 0) return;
  }
  Post(std::move(task));
} catch (const Error&) {
  // The thread couldn't start.
}

void TaskThread::Stop() {
  std::thread thread;
  {
    const MutexLock lock(mutex_);
    is_stopped_ = true;
    thread = std::move(thread_);
  }
  changed_.NotifyOne();
  if (thread.joinable()) thread.join();
}

void TaskThread::Run() {
  const MutexLock lock(mutex_);
  while (!is_stopped_) {
    if (tasks_.empty()) {
      changed_.Wait(mutex_);
    } else if (const Clock::time_point due = tasks_.begin()->first; Clock::now() < due) {
      changed_.WaitUntil(mutex_, due);
    } else {
      auto task = tasks_.extract(tasks_.begin());
      const MutexUnlock unlock(mutex_);
      device_.Guard([&] { std::exchange(task.mapped(), nullptr)(); });
    }
  }
}

}  // namespace shaderlog::agent
