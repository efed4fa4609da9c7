#include "agent/capture/counter_reporter.h"

#include <gtest/gtest.h>

namespace shaderlog::agent {

namespace {

// With no daemon to acknowledge them, all messages stay in the outbox.
class CounterReporterTest : public testing::Test {
 protected:
  uint32_t OutboxBytes() const { return shared_.header().outbox.size; }

  const SharedRegion shared_{kMinLogCapacity};
  Link link_{{.socket = testing::TempDir() + "shaderlog-counters-test/no-daemon"}, {}, shared_, {}};
  CounterReporter counters_{link_, 1600};
};

TEST_F(CounterReporterTest, SendsOnlyChanges) {
  counters_.SetProgress({.dispatches = 2, .submits = 1});
  const uint32_t once = OutboxBytes();
  EXPECT_GT(once, 0);
  counters_.SetProgress({.dispatches = 2, .submits = 1});
  EXPECT_EQ(OutboxBytes(), once);
  counters_.CountDropped(3);
  EXPECT_GT(OutboxBytes(), once);
}

TEST_F(CounterReporterTest, GpuLossAddsUpAndAsksForRoomForTheWorstOverflow) {
  counters_.CountGpuLoss(5, 1600, {3, 4});
  counters_.CountGpuLoss(2, 16, {7, 9});
  const RunCounters counters = counters_.Snapshot();
  EXPECT_EQ(counters.lost_gpu, 7);
  EXPECT_EQ(counters.overflowed_submits, (Interval{3, 9}));
  EXPECT_EQ(counters.needed_bytes, 3200 + 20 * kKiB);
}

}  // namespace

}  // namespace shaderlog::agent
