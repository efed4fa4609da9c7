// Locks that Clang's thread-safety analysis can follow, which libstdc++'s aren't. tests/lint runs the
// analysis, and docs/internals/architecture.md gives the order in which locks are taken.
//
// The analysis checks a lambda apart from the function around it. So wait in a `while` loop rather than with
// a predicate, and put REQUIRES on a lambda that touches guarded members.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>

#ifdef __clang__
#define SHADERLOG_THREAD_ANNOTATION(...) __attribute__((__VA_ARGS__))
#else
#define SHADERLOG_THREAD_ANNOTATION(...)
#endif

// On a member: it may be used only with the mutex held.
#define GUARDED_BY(mutex) SHADERLOG_THREAD_ANNOTATION(guarded_by(mutex))
// On a pointer: the same for what it points to.
#define PT_GUARDED_BY(mutex) SHADERLOG_THREAD_ANNOTATION(pt_guarded_by(mutex))
// On a mutex: a thread that needs both takes this one first.
#define ACQUIRED_BEFORE(...) SHADERLOG_THREAD_ANNOTATION(acquired_before(__VA_ARGS__))
// On a function: its caller must hold the mutex, must hold it at least for reading, or must not hold it.
#define REQUIRES(...) SHADERLOG_THREAD_ANNOTATION(requires_capability(__VA_ARGS__))
#define REQUIRES_SHARED(...) SHADERLOG_THREAD_ANNOTATION(requires_shared_capability(__VA_ARGS__))
#define EXCLUDES(...) SHADERLOG_THREAD_ANNOTATION(locks_excluded(__VA_ARGS__))
// On a function: it returns with the mutex taken, or released.
#define ACQUIRE(...) SHADERLOG_THREAD_ANNOTATION(acquire_capability(__VA_ARGS__))
#define RELEASE(...) SHADERLOG_THREAD_ANNOTATION(release_capability(__VA_ARGS__))

namespace shaderlog {

class SHADERLOG_THREAD_ANNOTATION(capability("mutex")) Mutex {
 public:
  void Lock() ACQUIRE() { mutex_.lock(); }
  void Unlock() RELEASE() { mutex_.unlock(); }

 private:
  friend class CondVar;

  std::mutex mutex_;
};

// Admits one writer, who takes a MutexLock, or any number of readers, who each take a ReaderLock.
class SHADERLOG_THREAD_ANNOTATION(capability("mutex")) SharedMutex {
 public:
  void Lock() ACQUIRE() { mutex_.lock(); }
  void Unlock() RELEASE() { mutex_.unlock(); }

 private:
  friend class ReaderLock;

  std::shared_mutex mutex_;
};

// Holds a mutex to the end of the scope.
template <typename Lockable>
class SHADERLOG_THREAD_ANNOTATION(scoped_lockable) MutexLock {
 public:
  explicit MutexLock(Lockable& mutex) ACQUIRE(mutex) : mutex_(mutex) { mutex_.Lock(); }
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;
  ~MutexLock() RELEASE() { mutex_.Unlock(); }

 private:
  Lockable& mutex_;
};

class SHADERLOG_THREAD_ANNOTATION(scoped_lockable) ReaderLock {
 public:
  explicit ReaderLock(SharedMutex& mutex) SHADERLOG_THREAD_ANNOTATION(acquire_shared_capability(mutex))
      : lock_(mutex.mutex_) {}
  ~ReaderLock() RELEASE() {}  // NOLINT(modernize-use-equals-default): a defaulted one takes no annotation.

 private:
  std::shared_lock<std::shared_mutex> lock_;
};

// Releases a held mutex to the end of the scope, and then takes it again.
class SHADERLOG_THREAD_ANNOTATION(scoped_lockable) MutexUnlock {
 public:
  explicit MutexUnlock(Mutex& mutex) RELEASE(mutex) : mutex_(mutex) { mutex_.Unlock(); }
  MutexUnlock(const MutexUnlock&) = delete;
  MutexUnlock& operator=(const MutexUnlock&) = delete;
  ~MutexUnlock() RELEASE() { mutex_.Lock(); }

 private:
  Mutex& mutex_;
};

// A condition variable. Each wait releases the mutex while it sleeps, and may end for no reason.
class CondVar {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  void Wait(Mutex& mutex) REQUIRES(mutex) {
    std::unique_lock lock(mutex.mutex_, std::adopt_lock);
    condition_.wait(lock);
    lock.release();
  }

  // Returns false if the deadline has passed.
  bool WaitUntil(Mutex& mutex, Deadline deadline) REQUIRES(mutex) {
    std::unique_lock lock(mutex.mutex_, std::adopt_lock);
    const std::cv_status status = condition_.wait_until(lock, deadline);
    lock.release();
    return status == std::cv_status::no_timeout;
  }

  void NotifyOne() { condition_.notify_one(); }
  void NotifyAll() { condition_.notify_all(); }

 private:
  std::condition_variable condition_;
};

}  // namespace shaderlog
