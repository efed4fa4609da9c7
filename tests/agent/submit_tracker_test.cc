#include "agent/capture/submit_tracker.h"

#include <gtest/gtest.h>

#include <array>

namespace shaderlog::agent {
namespace {

// With no daemon to acknowledge them, all messages stay in the outbox.
class LedgerTest : public testing::Test {
 protected:
  Ledger::Ticket Submit() { return ledger_.Begin({Command{}}, true, {}); }
  uint32_t OutboxBytes() const { return shared_.header().outbox.size; }

  const AgentOptions options_{.socket = testing::TempDir() + "shaderlog-ledger-test/no-daemon",
                              .buffer_bytes = kMinLogCapacity};
  const SharedRegion shared_{LogLayout(options_.buffer_bytes).words * sizeof(uint32_t)};
  Steering steering_{{}};
  Link link_{options_, {}, shared_, {}};
  Ledger ledger_{options_, shared_, link_, steering_, [](std::span<char> shared) {
                   return LogBacking{reinterpret_cast<uint32_t*>(shared.data()), 1};
                 }};
};

TEST_F(LedgerTest, OnceClosedItGivesNoLogAndWantsNoFence) {
  const Ledger::Ticket early = Submit();
  EXPECT_TRUE(early.awaits_launch);
  EXPECT_NE(early.log_address, 0);

  ledger_.Close(Clock::now());
  const Ledger::Ticket late = Submit();
  EXPECT_FALSE(late.awaits_launch);
  EXPECT_EQ(late.log_address, 0);
}

// The drain thread is then asleep, so a tally would lie unsent, and the link would blame the daemon for that.
TEST_F(LedgerTest, SeeingOnlyDrainedSubmitsFinishSendsNoTally) {
  const uint64_t drained = Submit().submit;
  ledger_.Launch(drained, nullptr);
  for (const Ledger::Reading& reading : ledger_.BeginReading(false)) ledger_.EndReading(reading, true);
  ledger_.Report();
  ledger_.EndFrame();

  uint32_t before = OutboxBytes();
  ledger_.Observe(std::array{drained});
  EXPECT_EQ(OutboxBytes(), before);

  const uint64_t pending = Submit().submit;
  before = OutboxBytes();
  ledger_.Observe(std::array{pending, drained});
  EXPECT_GT(OutboxBytes(), before);
}

// The program may die right after its wait, before the drain thread has got round to its report.
TEST_F(LedgerTest, SeeingASubmitFinishThatIsDrainedButNotYetReportedSendsATally) {
  const uint64_t submit = Submit().submit;
  ledger_.Launch(submit, nullptr);
  for (const Ledger::Reading& reading : ledger_.BeginReading(false)) ledger_.EndReading(reading, true);

  const uint32_t before = OutboxBytes();
  ledger_.Observe(std::array{submit});
  EXPECT_GT(OutboxBytes(), before);
}

}  // namespace
}  // namespace shaderlog::agent
