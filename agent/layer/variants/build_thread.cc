#include "agent/layer/variants/build_thread.h"

#include "agent/link/process_safety.h"

namespace shaderlog::agent {

void BuildThread::Post(std::function<void()> task, Clock::time_point when) {
  if (IsForkedChild()) return;
  const MutexLock lock(mutex_);
  if (is_stopped_) return;
  if (!thread_.joinable()) thread_ = StartThread("shaderlog-build", [this] { Run(); });
  tasks_.emplace(when, std::move(task));
  changed_.NotifyOne();
}

void BuildThread::Stop() {
  std::thread thread;
  {
    const MutexLock lock(mutex_);
    is_stopped_ = true;
    thread = std::move(thread_);
  }
  changed_.NotifyOne();
  if (thread.joinable()) thread.join();
}

void BuildThread::Run() {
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
