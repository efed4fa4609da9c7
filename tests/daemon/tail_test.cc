#include <thread>

#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

// A tail, and all that it has been sent.
struct Follower {
  // Returns once the past matches are in.
  Follower(const std::string& socket, const pb::Request& request) : viewer(socket) {
    viewer.channel.Send(request);
    Until([&] { return answer.position.has_value(); });
  }

  void Until(const std::function<bool()>& done) {
    while (!done()) viewer.Receive(answer);
  }

  FakeViewer viewer;
  Answer answer;
};

bool AreConsecutive(const std::vector<Record>& records) {
  return std::ranges::adjacent_find(records, [](const Record& a, const Record& b) {
           return a.position + 1 != b.position;
         }) == records.end();
}

using TailTest = DaemonTest;

TEST_F(TailTest, ShowsTheLastMatchesThenFollowsNewRuns) {
  RunProgram("a", 5, 10);
  Follower tail(socket, TailRequest({{"thread", "7"}}, 2));
  ASSERT_EQ(tail.answer.records.size(), 2);
  EXPECT_EQ(tail.answer.records[0].header.origin.dispatch, 3);
  EXPECT_EQ(tail.answer.position, 50);

  FakeAgent agent = Agent("b");
  agent.Dispatch(0, 10);
  tail.Until([&] { return tail.answer.position == 60; });
  EXPECT_EQ(tail.answer.records.back().position, 58);
}

TEST_F(TailTest, HearsOfNoticesLossAndTheEndOfARunThatMatchesNothing) {
  FakeAgent agent = Agent();
  Follower tail(socket, TailRequest({{"level", "fatal"}}));
  const std::vector<RunInfo>& runs = tail.answer.runs;
  EXPECT_THAT(runs, IsEmpty());
  agent.Send(Notice{"format", "odd"});
  tail.Until([&] { return runs.size() == 1; });
  agent.Send(RunCounters{.lost_gpu = 3});
  tail.Until([&] { return runs.size() == 2; });
  agent.Finish({.lost_gpu = 3});
  tail.Until([&] { return runs.size() == 3; });
  EXPECT_THAT(runs[0].notices, ElementsAre(IsNotice("format", "odd")));
  EXPECT_EQ(runs[1].lost(), 3);
  EXPECT_EQ(runs[2].state, RunState::kExited);
}

TEST_F(TailTest, GetsLaterDefinitionsAheadOfTheirRecords) {
  FakeAgent agent = Agent();
  Follower tail(socket, TailRequest({{"run", "last"}}));
  agent.Dispatch(0, 1);
  tail.Until([&] { return tail.answer.position == 1; });
  agent.Send(DefinitionList{.sites = {{SiteId{6}, kComputeShader, 6}}});
  agent.Send(ToBatch(std::vector<Record>{{.site = SiteId{6}}}));
  tail.Until([&] { return tail.answer.position == 2; });
  EXPECT_EQ(tail.answer.records.back().site, SiteId{6});
}

TEST_F(TailTest, FollowsOnlyItsLaunch) {
  pb::Request request = TailRequest({});
  request.mutable_tail()->set_launch("mine");
  Follower tail(socket, request);
  RunProgram("other", 1, 5);
  FakeAgent agent(socket, {.uuid = "b", .launch = "mine"});
  agent.Dispatch(0, 3);
  agent.Finish();
  tail.viewer.FinishTail(tail.answer);
  EXPECT_EQ(tail.answer.records.size(), 3);
  EXPECT_THAT(tail.answer.runs, testing::Each(testing::Field(&RunInfo::id, RunId{2})));
  EXPECT_EQ(Viewer().Settle("mine").size(), 1);
}

TEST_F(TailTest, ResumesFromItsCursorAfterADaemonKill) {
  FakeAgent agent = Agent();
  for (uint64_t dispatch = 0; dispatch < 3; ++dispatch) agent.Dispatch(dispatch, 10);
  agent.Sync();
  const uint64_t store = Viewer().welcome.store();
  Kill();
  Start();
  RunProgram("b", 1, 10);
  pb::Request request = TailRequest({});
  request.mutable_tail()->set_after(14);
  const Follower tail(socket, request);
  EXPECT_EQ(tail.viewer.welcome.store(), store);
  ASSERT_EQ(tail.answer.records.size(), 26);
  EXPECT_EQ(tail.answer.records.front().position, 15);
  EXPECT_TRUE(AreConsecutive(tail.answer.records));
}

TEST_F(TailTest, ACursorBeyondTheEndIsReported) {
  pb::Request request = TailRequest({});
  request.mutable_tail()->set_after(99);
  EXPECT_THAT(Follower(socket, request).answer.notices, ElementsAre(IsNotice("damage", "beyond the end")));
}

TEST_F(TailTest, AStalledTailHoldsNothingUpAndCatchesUpFromTheStore) {
  Follower tail(socket, TailRequest({}));
  RunProgram("a", 10, 20'001);
  tail.viewer.FinishTail(tail.answer);
  EXPECT_EQ(tail.answer.records.size(), 200'010);
  EXPECT_TRUE(AreConsecutive(tail.answer.records));
}

TEST_F(TailTest, SkippingCountsExactlyWhatItPassesOver) {
  for (const Terms& terms : {Terms{}, Terms{{"thread", "10.."}}}) {
    Follower tail(socket, TailRequest(terms));
    RunProgram(DescribeFilter(terms) + ".", 10, 50'000);
    tail.viewer.Control(pb::SKIP);
    tail.viewer.FinishTail(tail.answer);
    ASSERT_THAT(tail.answer.counts, ElementsAre(testing::Gt(0)));
    EXPECT_EQ(tail.answer.records.size() + tail.answer.counts[0], terms.empty() ? 500'000 : 499'900);
  }
}

TEST_F(TailTest, ThirtyTwoProgramsAndTailsAtOnceLoseNothing) {
  constexpr size_t kClients = 32;
  std::vector<Follower> tails;
  tails.reserve(kClients);
  for (size_t i = 0; i < kClients; ++i)
    tails.emplace_back(socket, TailRequest({{"thread", std::to_string(i)}}));
  std::vector<std::jthread> programs;
  programs.reserve(kClients);
  for (size_t i = 0; i < kClients; ++i) {
    programs.emplace_back([this, i] { RunProgram(std::to_string(i), 20, i % 2 == 0 ? 40 : 3000); });
  }
  programs.clear();
  for (Follower& tail : tails) {
    tail.viewer.FinishTail(tail.answer);
    EXPECT_EQ(tail.answer.records.size(), kClients * 20);
    EXPECT_TRUE(std::ranges::is_sorted(tail.answer.records, {}, &Record::position));
  }
  EXPECT_EQ(Viewer().Count({{"run", "all"}}), kClients / 2 * 20 * 3040);
}

}  // namespace
}  // namespace shaderlog::daemon
