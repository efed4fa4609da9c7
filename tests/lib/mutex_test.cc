// No test here depends on timing. A lock that admits too many threads gives a wrong count, and one that
// admits too few hangs.
#include "lib/base/mutex.h"

#include <gtest/gtest.h>

#include <chrono>
#include <functional>
#include <thread>
#include <vector>

namespace shaderlog {
namespace {

constexpr int kContenders = 4;
constexpr int kRoundsEach = 50;

void Contend(const std::function<void()>& round) {
  std::vector<std::jthread> threads;
  for (int i = 0; i < kContenders; ++i) {
    threads.emplace_back([&] {
      for (int j = 0; j < kRoundsEach; ++j) round();
    });
  }
}

// Another thread gets its chance between the read and the write.
void IncrementSlowly(int& count) {
  const int before = count;
  std::this_thread::yield();
  count = before + 1;
}

class Locks : public testing::Test {
 protected:
  void Set(int value) EXCLUDES(mutex_) {
    const MutexLock lock(mutex_);
    value_ = value;
    changed_.NotifyAll();
  }

  Mutex mutex_;
  CondVar changed_;
  int value_ GUARDED_BY(mutex_) = 0;

  SharedMutex shared_mutex_;
  int shared_value_ GUARDED_BY(shared_mutex_) = 0;
};

TEST_F(Locks, AMutexAdmitsOneThreadAtATime) {
  Contend([this] {
    const MutexLock lock(mutex_);
    IncrementSlowly(value_);
  });
  const MutexLock lock(mutex_);
  EXPECT_EQ(value_, kContenders * kRoundsEach);
}

TEST_F(Locks, AWriterExcludesReadersAndOtherWriters) {
  Contend([this] {
    {
      const MutexLock lock(shared_mutex_);
      IncrementSlowly(shared_value_);
      IncrementSlowly(shared_value_);
    }
    const ReaderLock lock(shared_mutex_);
    EXPECT_EQ(shared_value_ % 2, 0) << "a reader saw half of a write";
  });
  const ReaderLock lock(shared_mutex_);
  EXPECT_EQ(shared_value_, 2 * kContenders * kRoundsEach);
}

TEST_F(Locks, ReadersHoldTheLockTogether) {
  const ReaderLock lock(shared_mutex_);
  int seen = -1;
  std::thread([&] {
    const ReaderLock second(shared_mutex_);
    seen = shared_value_;
  }).join();
  EXPECT_EQ(seen, 0);
}

TEST_F(Locks, MutexUnlockAdmitsOthersAndThenLocksAgain) {
  Contend([this] {
    const MutexLock lock(mutex_);
    {
      const MutexUnlock unlock(mutex_);
      std::thread([this] { const MutexLock other(mutex_); }).join();
    }
    IncrementSlowly(value_);
  });
  const MutexLock lock(mutex_);
  EXPECT_EQ(value_, kContenders * kRoundsEach);
}

TEST_F(Locks, AWaitReleasesTheMutexUntilItIsNotified) {
  const MutexLock lock(mutex_);
  const std::jthread first([this] { Set(1); });
  while (value_ == 0) changed_.Wait(mutex_);
  EXPECT_EQ(value_, 1);

  const std::jthread second([this] { Set(2); });
  const CondVar::Deadline far = std::chrono::steady_clock::now() + std::chrono::hours(1);
  while (value_ == 1) EXPECT_TRUE(changed_.WaitUntil(mutex_, far));
  EXPECT_EQ(value_, 2);
}

TEST_F(Locks, AWaitPastItsDeadlineReturnsFalse) {
  const MutexLock lock(mutex_);
  EXPECT_FALSE(changed_.WaitUntil(mutex_, std::chrono::steady_clock::now()));
}

}  // namespace
}  // namespace shaderlog
