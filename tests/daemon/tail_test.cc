// Tails, first on a store alone, and then over the socket.
#include <thread>

#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

// A tail over the socket, and all that has been read from it.
struct Follower {
  // Returns once the past matches are in.
  Follower(const std::string& socket, const TailRequest& request) : viewer(socket) {
    viewer.Send(request);
    while (!answer.position) viewer.Receive(answer);
  }

  SocketViewer viewer;
  Answer answer;
};

bool AreConsecutive(const std::vector<Record>& records) {
  return std::ranges::adjacent_find(records, [](const Record& a, const Record& b) {
           return a.position + 1 != b.position;
         }) == records.end();
}

// A step of LocalViewer::Follow that sends no control.
LocalViewer::Step Then(const std::function<void(const Answer&)>& act) {
  return [act](const Answer& answer) {
    act(answer);
    return std::nullopt;
  };
}

using TailTest = StoreTest;

TEST_F(TailTest, ShowsTheLastMatchesThenFollowsNewRuns) {
  RunProgram("a", 5, 10);
  const auto start_a_run = Then([&](const Answer& past) {
    ASSERT_EQ(past.records.size(), 2);
    EXPECT_EQ(past.records[0].header.origin.dispatch, 3);
    EXPECT_EQ(past.position, 50);
    RunProgram("b", 1, 10);
  });
  const auto see_it = Then([](const Answer& woken) { EXPECT_EQ(woken.position, 60); });
  const Answer answer = Viewer().Follow({.filter = {{"thread", "7"}}, .last = 2}, {start_a_run, see_it});
  ASSERT_EQ(answer.records.size(), 3);
  EXPECT_EQ(answer.records.back().position, 58);
}

TEST_F(TailTest, HearsOfNoticesLossAndTheEndOfARunThatMatchesNothing) {
  LocalAgent agent = Agent();
  const auto send = [&](const pb::AgentMessage& message) {
    return Then([&agent, message](const Answer&) {
      agent.Send(message);
      agent.Sync();
    });
  };
  const std::vector<RunInfo> runs =
      Viewer()
          .Follow({{{"level", "fatal"}}},
                  {send(MessageOf(Notice{"format", "odd"})), send(MessageOf(Flood(0, 1))),
                   send(MessageOf(RunCounters{.lost_gpu = 3})), send(Goodbye({.lost_gpu = 3}))})
          .runs;
  ASSERT_EQ(runs.size(), 3);
  EXPECT_THAT(runs[0].notices, ElementsAre(IsNotice("format", "odd")));
  EXPECT_EQ(runs[1].lost(), 3);
  EXPECT_EQ(runs[2].state, RunState::kExited);
}

TEST_F(TailTest, GetsLaterDefinitionsAheadOfTheirRecords) {
  LocalAgent agent = Agent();
  const auto log = Then([&](const Answer&) {
    agent.Dispatch(0, 1);
    agent.Sync();
  });
  const auto log_at_a_new_site = Then([&](const Answer& answer) {
    EXPECT_EQ(answer.position, 1);
    agent.Send(DefinitionList{.sites = {{SiteId{6}, kComputeShader, 6}}});
    agent.Send(ToBatch(std::vector<Record>{{.site = SiteId{6}}}));
    agent.Sync();
  });
  EXPECT_EQ(Viewer().Follow({{{"run", "last"}}}, {log, log_at_a_new_site}).records.at(1).site, SiteId{6});
}

TEST_F(TailTest, ACursorBeyondTheEndIsReported) {
  EXPECT_THAT(Viewer().Ask(TailRequest{.after = 99}).notices,
              ElementsAre(IsNotice("damage", "beyond the end")));
}

TEST_F(TailTest, GoesOnWithNewRecordsAfterSkipping) {
  const LocalViewer::Step skip_a_run = [&](const Answer&) {
    RunProgram("skipped", 3, 5000);
    return TailControl::kSkip;
  };
  const auto run_again = Then([&](const Answer&) { RunProgram("seen", 1, 11); });
  const Answer answer = Viewer().Follow({{{"thread", "10.."}}}, {skip_a_run, run_again});
  EXPECT_THAT(answer.counts, ElementsAre(3 * 4990));
  EXPECT_THAT(answer.records, ElementsAre(testing::Field(&Record::position, 15'011)));
}

TEST_F(TailTest, ASkipCanKeepTheErrorsAndTheNewestMatches) {
  const LocalViewer::Step skip = [&](const Answer&) {
    LocalAgent agent = Agent();
    for (uint32_t dispatch = 0; dispatch < 2; ++dispatch) {
      const SectionHeader header{SampleCommand(dispatch).origin, Stage::kCompute};
      agent.Send(ToBatch(std::vector<Record>{{header, 9, kErrorSite, {1}}, {header, 10, kErrorSite, {2}}}));
      agent.Dispatch(dispatch, 1000);
    }
    agent.Finish();
    return TailControl::kSkipKeeping;
  };
  const Answer answer = Viewer().Follow({{{"thread", "10.."}}}, {skip});
  EXPECT_THAT(answer.counts, ElementsAre(2 * 990 - kLinesAfterSkip));
  std::vector<uint64_t> expected{2, 1004};
  for (uint64_t position = 2005 - kLinesAfterSkip; position <= 2004; ++position) expected.push_back(position);
  std::vector<uint64_t> positions;
  for (const Record& record : answer.records) positions.push_back(record.position);
  EXPECT_EQ(positions, expected);
}

using SocketTailTest = DaemonTest;

TEST_F(SocketTailTest, FollowsOnlyItsLaunch) {
  Follower tail(socket, {.launch = "mine"});
  RunProgram("other", 1, 5);
  SocketAgent(socket, {.uuid = "b", .launch = "mine"}).Play(1, 3);
  tail.viewer.FinishTail(tail.answer);
  EXPECT_EQ(tail.answer.records.size(), 3);
  EXPECT_THAT(tail.answer.runs, testing::Each(testing::Field(&RunInfo::id, RunId{2})));
  EXPECT_EQ(Viewer().Settle("mine").size(), 1);
}

TEST_F(SocketTailTest, ResumesFromItsCursorAfterADaemonKill) {
  SocketAgent agent = Agent();
  for (uint64_t dispatch = 0; dispatch < 3; ++dispatch) agent.Dispatch(dispatch, 10);
  agent.Sync();
  const uint64_t store = Viewer().welcome.store();
  Kill();
  Start();
  RunProgram("b", 1, 10);
  const Follower tail(socket, {.after = 14});
  EXPECT_EQ(tail.viewer.welcome.store(), store);
  ASSERT_EQ(tail.answer.records.size(), 26);
  EXPECT_EQ(tail.answer.records.front().position, 15);
  EXPECT_TRUE(AreConsecutive(tail.answer.records));
}

TEST_F(SocketTailTest, AStalledTailHoldsNothingUpAndCatchesUpFromTheStore) {
  Follower tail(socket, {});
  RunProgram("a", 10, 20'001);
  tail.viewer.FinishTail(tail.answer);
  EXPECT_EQ(tail.answer.records.size(), 200'010);
  EXPECT_TRUE(AreConsecutive(tail.answer.records));
}

TEST_F(SocketTailTest, SkippingCountsExactlyWhatItPassesOver) {
  for (const Terms& terms : {Terms{}, Terms{{"thread", "10.."}}}) {
    Follower tail(socket, {terms});
    // This is far more than the socket holds, so the tail is stalled with most of it unsent.
    RunProgram(DescribeFilter(terms) + ".", 10, 20'000);
    tail.viewer.Send(TailControl::kSkip);
    tail.viewer.FinishTail(tail.answer);
    ASSERT_THAT(tail.answer.counts, ElementsAre(testing::Gt(0)));
    EXPECT_EQ(tail.answer.records.size() + tail.answer.counts[0], terms.empty() ? 200'000 : 199'900);
  }
}

TEST_F(SocketTailTest, ThirtyTwoProgramsAndTailsAtOnceLoseNothing) {
  constexpr size_t kClients = 32;
  std::vector<Follower> tails;
  tails.reserve(kClients);
  for (size_t i = 0; i < kClients; ++i)
    tails.emplace_back(socket, TailRequest{{{"thread", std::to_string(i)}}});
  std::vector<std::jthread> programs;
  programs.reserve(kClients);
  for (size_t i = 0; i < kClients; ++i) {
    programs.emplace_back([this, i] { RunProgram(std::to_string(i), 5, i % 2 == 0 ? 40 : 3000); });
  }
  programs.clear();
  for (Follower& tail : tails) {
    tail.viewer.FinishTail(tail.answer);
    EXPECT_EQ(tail.answer.records.size(), kClients * 5);
    EXPECT_TRUE(std::ranges::is_sorted(tail.answer.records, {}, &Record::position));
  }
  EXPECT_EQ(Viewer().Count({{"run", "all"}}), kClients / 2 * 5 * 3040);
}

}  // namespace
}  // namespace shaderlog::daemon
