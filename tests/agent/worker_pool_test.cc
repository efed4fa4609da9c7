#include "agent/capture/worker_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <numeric>

#include "lib/base/error.h"

namespace shaderlog::agent {
namespace {

TEST(WorkerPool, FinishesEachPartInOrderAndWorksOnlyALittleAhead) {
  for (const size_t size : {0, 3}) {
    WorkerPool pool(size);
    for (const size_t parts : {0, 1, 1000}) {
      std::vector<size_t> made(parts);
      std::vector<size_t> finished;
      std::atomic<size_t> started = 0;
      const auto work = [&](size_t part) {
        ++started;
        made[part] = part + 1;
      };
      pool.Run(parts, work, [&](size_t part) {
        finished.push_back(made[part]);
        EXPECT_LT(started, part + 64);
      });
      std::vector<size_t> wanted(parts);
      std::iota(wanted.begin(), wanted.end(), 1);
      EXPECT_EQ(finished, wanted);
    }
  }
}

TEST(WorkerPool, WorksOnSeveralPartsAtOnce) {
  std::latch all_here(4);
  std::atomic<size_t> met = 0;
  WorkerPool(3).Run(100, [&](size_t part) {
    if (part >= 4) return;
    all_here.arrive_and_wait();
    ++met;
  });
  EXPECT_EQ(met, 4);
}

TEST(WorkerPool, AJobEndsWhileAnotherKeepsEveryThread) {
  WorkerPool pool(2);
  std::latch all_taken(3);
  std::latch released(1);
  std::thread other([&] {
    pool.Run(8, [&](size_t part) {
      if (part < 3) all_taken.count_down();
      released.wait();
    });
  });
  all_taken.wait();
  std::vector<std::thread::id> workers(100);
  pool.Run(workers.size(), [&](size_t part) { workers[part] = std::this_thread::get_id(); });
  released.count_down();
  other.join();
  EXPECT_EQ(workers, std::vector(100, std::this_thread::get_id()));
}

TEST(WorkerPool, TheProcessHasOneForAsLongAsItIsUsed) {
  std::shared_ptr<WorkerPool> pool = WorkerPool::ForProcess();
  EXPECT_EQ(WorkerPool::ForProcess(), pool);
  const std::weak_ptr<WorkerPool> weak = pool;
  pool.reset();
  EXPECT_TRUE(weak.expired());
}

TEST(WorkerPool, AFailureEndsTheJobButNotThePool) {
  WorkerPool pool(3);
  const auto fail_at_50 = [](size_t part) {
    if (part == 50) Fail("part 50");
  };
  size_t finished = 0;
  const auto count = [&](size_t) { ++finished; };
  EXPECT_THROW(pool.Run(1000, fail_at_50, count), Error);
  EXPECT_LE(finished, 50);
  EXPECT_THROW(pool.Run(
                   1000, [](size_t) {}, fail_at_50),
               Error);
  finished = 0;
  pool.Run(50, fail_at_50, count);
  EXPECT_EQ(finished, 50);
}

}  // namespace
}  // namespace shaderlog::agent
