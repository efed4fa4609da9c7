#include "lib/threads/worker_pool.h"

#include <latch>
#include <list>
#include <set>

#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

using IntTask = WorkerPool::Task<int>;

// Keeps every worker of a pool busy with a query's task, until it is released or destroyed.
class BusyWorkers {
 public:
  explicit BusyWorkers(WorkerPool& pool) : started_(static_cast<ptrdiff_t>(pool.size())) {
    while (tasks_.size() < pool.size()) {
      tasks_.emplace_back(pool, Priority::kLow, [this] {
        started_.count_down();
        released_.wait();
        return 0;
      });
    }
    started_.wait();
  }
  ~BusyWorkers() {
    if (!released_.try_wait()) Release();
  }

  void Release() { released_.count_down(); }

 private:
  std::latch started_, released_{1};
  std::list<IntTask> tasks_;
};

TEST(WorkerPool, RunsTasksOnNoMoreThreadsThanItHas) {
  constexpr int kTasks = 200;
  WorkerPool pool(3);
  std::latch ran(kTasks);
  std::list<WorkerPool::Task<std::thread::id>> tasks;
  for (int i = 0; i < kTasks; ++i) {
    tasks.emplace_back(pool, Priority::kLow, [&] {
      ran.count_down();
      return std::this_thread::get_id();
    });
  }
  ran.wait();
  std::set<std::thread::id> threads;
  for (auto& task : tasks) threads.insert(task.Get());
  EXPECT_LE(threads.size(), 3);
  EXPECT_FALSE(threads.contains(std::this_thread::get_id()));
}

TEST(WorkerPool, TakesIngestAheadOfEarlierQueries) {
  WorkerPool pool(1);
  BusyWorkers busy(pool);
  std::latch ran(3);
  int turn = 0;
  const auto take_turn = [&] {
    const int mine = ++turn;
    ran.count_down();
    return mine;
  };
  IntTask first_query(pool, Priority::kLow, take_turn);
  IntTask second_query(pool, Priority::kLow, take_turn);
  IntTask ingest(pool, Priority::kHigh, take_turn);
  busy.Release();
  ran.wait();
  EXPECT_THAT((std::array{ingest.Get(), first_query.Get(), second_query.Get()}), ElementsAre(1, 2, 3));
}

TEST(WorkerPool, PassesOnWhatATaskThrows) {
  WorkerPool pool(1);
  std::latch started(1);
  IntTask task(pool, Priority::kHigh, [&]() -> int {
    started.count_down();
    Fail("bad batch");
  });
  started.wait();
  EXPECT_THAT([&] { task.Get(); }, FailsWith("bad batch"));
}

TEST(WorkerPool, NeverRunsATaskThatWasDestroyedInTheQueue) {
  WorkerPool pool(1);
  BusyWorkers busy(pool);
  int runs = 0;
  std::latch passed(1);
  {
    const IntTask dropped(pool, Priority::kLow, [&] { return ++runs; });
  }
  const IntTask later(pool, Priority::kLow, [&] {
    passed.count_down();
    return 0;
  });
  busy.Release();
  passed.wait();
  EXPECT_EQ(runs, 0);
}

using BusyPoolTest = StoreTest;

TEST_F(BusyPoolTest, IngestAndQueriesGoOnWhileEveryWorkerIsTaken) {
  const BusyWorkers busy(workers);
  RunProgram("a", 90, 2000);  // Its batches are large enough for the pool, and many enough to read ahead.
  EXPECT_EQ(Viewer().Count({{"thread", "..9"}}), 900);
}

}  // namespace
}  // namespace shaderlog::daemon
