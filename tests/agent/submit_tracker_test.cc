#include "agent/capture/submit_tracker.h"

#include <gtest/gtest.h>

#include <array>
#include <thread>

namespace shaderlog::agent {
namespace {

// With no daemon to acknowledge them, all messages stay in the outbox.
class SubmitTrackerTest : public testing::Test {
 protected:
  TrackedSubmit Submit() { return submit_tracker_.Begin({Command{}}, true, {}); }
  uint32_t OutboxBytes() const { return shared_.header().outbox.size; }

  const AgentOptions options_{.socket = testing::TempDir() + "shaderlog-tracker-test/no-daemon",
                              .buffer_bytes = kMinLogCapacity};
  const SharedRegion shared_{LogLayout(options_.buffer_bytes).words * sizeof(uint32_t)};
  CaptureFilter capture_filter_{{}};
  Link link_{options_, {}, shared_, {}};
  CounterReporter counters_{link_, options_.buffer_bytes};
  SubmitTracker submit_tracker_{
      options_.buffer_bytes, shared_, link_, counters_, capture_filter_, [](std::span<char> shared) {
        return LogBacking{reinterpret_cast<uint32_t*>(shared.data()), 1};
      }};
};

TEST_F(SubmitTrackerTest, OnceClosedItGivesNoLogAndWantsNoFence) {
  const TrackedSubmit early = Submit();
  EXPECT_TRUE(early.awaits_launch);
  EXPECT_NE(early.log_address, 0);

  submit_tracker_.Close(Clock::now());
  const TrackedSubmit late = Submit();
  EXPECT_FALSE(late.awaits_launch);
  EXPECT_EQ(late.log_address, 0);
}

// To the drain thread, a stop of the process is a long time between two calls.
TEST_F(SubmitTrackerTest, AStopOfTheProcessLeavesPendingWorkItsGrace) {
  Submit();
  submit_tracker_.Close(Clock::now() + std::chrono::milliseconds(500));
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  EXPECT_TRUE(submit_tracker_.AwaitWork());
  while (submit_tracker_.AwaitWork()) continue;
}

// The drain thread is then asleep, so the counters would lie unsent, and the link would blame the daemon for
// that.
TEST_F(SubmitTrackerTest, SeeingOnlyDrainedSubmitsFinishSendsNoCounters) {
  const uint64_t drained = Submit().submit;
  submit_tracker_.Launch(drained, nullptr);
  for (const SubmitTracker::Reading& reading : submit_tracker_.BeginReading(false))
    submit_tracker_.EndReading(reading);
  submit_tracker_.ReportProgress();
  submit_tracker_.EndFrame();

  uint32_t before = OutboxBytes();
  submit_tracker_.Observe(std::array{drained});
  EXPECT_EQ(OutboxBytes(), before);

  const uint64_t pending = Submit().submit;
  before = OutboxBytes();
  submit_tracker_.Observe(std::array{pending, drained});
  EXPECT_GT(OutboxBytes(), before);
}

// The program may die right after its wait, before the drain thread has got round to its report.
TEST_F(SubmitTrackerTest, SeeingASubmitFinishThatIsDrainedButNotYetReportedSendsTheCounters) {
  const uint64_t submit = Submit().submit;
  submit_tracker_.Launch(submit, nullptr);
  for (const SubmitTracker::Reading& reading : submit_tracker_.BeginReading(false))
    submit_tracker_.EndReading(reading);

  const uint32_t before = OutboxBytes();
  submit_tracker_.Observe(std::array{submit});
  EXPECT_GT(OutboxBytes(), before);
}

}  // namespace
}  // namespace shaderlog::agent
