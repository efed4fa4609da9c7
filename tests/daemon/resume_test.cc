// The daemon dies, or an agent comes back.
#include <poll.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <random>
#include <thread>

#include "daemon/store/store_folder.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

// Watches for writes to the files in some folders.
class WriteWatcher {
 public:
  explicit WriteWatcher(const std::vector<std::string>& folders) {
    for (const std::string& folder : folders) {
      if (inotify_add_watch(events_.get(), folder.c_str(), IN_MODIFY) < 0) FailErrno("watch", folder);
    }
  }

  // Returns after at least `count` more writes, or if they stop coming, as only a hang would make them.
  void Await(uint64_t count) const {
    pollfd readable{events_.get(), POLLIN};
    for (uint64_t seen = 0; seen < count; ++seen) {
      std::array<char, 4096> events;
      while (read(events_.get(), events.data(), events.size()) > 0) continue;
      if (poll(&readable, 1, 60'000) == 0) return;
    }
  }

 private:
  UniqueFd events_{inotify_init1(IN_CLOEXEC | IN_NONBLOCK)};
};

using ResumeTest = DaemonTest;

TEST_F(ResumeTest, AnAgentResumesItsRunAndRepeatsAreIgnored) {
  SocketAgent first = Agent();
  first.Dispatch(0, 10);
  first.Sync();
  Restart();
  EXPECT_EQ(Viewer().Settle().at(0).state, RunState::kRunning);

  SocketAgent second = Agent();
  EXPECT_EQ(second.welcome.run(), 1);
  EXPECT_EQ(second.welcome.committed(), 2);
  second.sent = 0;
  second.Dispatch(0, 10);
  second.Dispatch(1, 10);
  second.Finish();
  EXPECT_EQ(Viewer().Count(), 20);
  EXPECT_TRUE(Viewer().Runs().at(0).complete());
}

TEST_F(ResumeTest, ASecondConnectionDisplacesTheFirst) {
  SocketAgent first = Agent();
  first.Dispatch(0, 10);
  SocketAgent second = Agent();
  EXPECT_EQ(second.welcome.committed(), 2);
  EXPECT_TRUE(first.channel.PeerHungUp());
  second.Dispatch(1, 10);
  second.Finish();
  EXPECT_EQ(Viewer().Runs().at(0).records, 20);
}

TEST_F(ResumeTest, AnEndedRunWelcomesItsAgentButTakesNothingMore) {
  RunProgram("a", 1, 10);
  SocketAgent again = Agent("a");
  EXPECT_EQ(again.welcome.committed(), 3);
  again.Send(Flood(1, 1));
  EXPECT_THAT([&] { again.Sync(); }, IsRefused("run 1 has ended"));
  EXPECT_EQ(Viewer().Count(), 10);
}

TEST_F(ResumeTest, AnAgentThatCannotDeclineIsNotAskedForWhatItMayNotKnow) {
  SocketAgent agent = Agent();
  agent.Dispatch(0, 10);
  agent.Sync();
  EXPECT_THAT([&] { Viewer().Ask(FilterChangeRequest{.change = {.mode = FilterChange::Mode::kForgotten}}); },
              IsRefused("run 1 declines the change: its agent is too old"));
  for (const FilterTerm& term : Terms{{"frame", "next"}, {"every", "2"}}) {
    EXPECT_THAT([&] { Viewer().Ask(FilterChangeRequest{.change = {.filter = {term}}}); },
                IsRefused("its agent is too old"));
  }
  EXPECT_THAT([&] { Viewer().Ask(FilterChangeRequest{.change = {.probes = ProbeChange{.clears = true}}}); },
              IsRefused("its agent is too old"));
  pb::Reply reply;
  EXPECT_FALSE(agent.channel.Receive(reply, Clock::now()));
}

TEST_F(ResumeTest, AChangeThatWasInFlightIsSentAgainOnTheNextConnection) {
  SocketAgent first = Agent("a");
  std::optional<SocketAgent> second;
  const std::jthread agent([&] {
    const uint64_t request = ReceiveReply(first.channel).request();
    second.emplace(Agent("a"));
    pb::AgentMessage message;
    *message.mutable_filter_change() = ReceiveReply(second->channel).steer();
    EXPECT_EQ(message.filter_change().request(), request);
    second->Send(message);
  });
  const Terms filter{{"thread", "7"}};
  const Answer answer = Viewer().Ask(FilterChangeRequest{.change = {.filter = filter}});
  EXPECT_EQ(answer.runs.at(0).filter_changes.at(0).filter, filter);
}

TEST_F(ResumeTest, AViewerIsToldWhyAnAgentDeclinesAndTheRunGoesOn) {
  SocketAgent agent = Agent();
  std::jthread decliner([&] {
    pb::AgentMessage message;
    message.mutable_declined()->set_request(ReceiveReply(agent.channel).request());
    message.mutable_declined()->set_reason("not today");
    agent.Send(message);
  });
  EXPECT_THAT([&] { Viewer().Ask(FilterChangeRequest{}); },
              IsRefused("run 1 declines the change: not today"));
  decliner.join();
  agent.Play(1, 10);
  EXPECT_TRUE(Viewer().Runs().at(0).complete());
}

TEST_F(ResumeTest, ARunThatBeganElsewhereSaysSoAndIsIncomplete) {
  SocketAgent agent = Agent();
  agent.sent = 40;
  agent.Dispatch(20, 10);
  agent.Finish();
  const RunInfo run = Viewer().Runs().at(0);
  EXPECT_EQ(run.records, 10);
  EXPECT_FALSE(run.complete());
  EXPECT_THAT(run.notices, ElementsAre(IsNotice("loss", "elsewhere")));
}

TEST_F(ResumeTest, ARunWhoseProgramDiedWhileTheDaemonWasAwayBecomesCrashed) {
  Child program([&] {
    SocketAgent agent = Agent();
    agent.Dispatch(0, 10);
    pause();
  });
  ASSERT_TRUE(Eventually([&] { return Viewer().Count() == 10; }));
  Restart();
  EXPECT_EQ(Viewer().Settle().at(0).state, RunState::kRunning);
  program.Signal(SIGKILL);
  EXPECT_TRUE(Eventually([&] { return Viewer().Runs().at(0).state == RunState::kCrashed; }));
}

TEST_F(ResumeTest, AHundredKillsUnderLoadKeepAllThatWasAcknowledged) {
  const auto rows_of = [](uint64_t sequence) { return sequence % 16 == 0 ? 2000U : 3U; };
  std::mt19937 random(1);
  const WriteWatcher writes({data, data + "/runs"});
  uint64_t acknowledged = 0;
  for (int round = 0; round < 100; ++round) {
    SocketAgent agent = Agent();
    ASSERT_GE(agent.welcome.committed(), acknowledged);
    // The kill follows one of the daemon's writes, and so tends to land in the middle of a commit.
    std::jthread killer([&writes, pid = daemon->pid(), count = 1 + random() % 12] {
      writes.Await(count);
      kill(pid, SIGKILL);
    });
    const auto send_forever = [&] {
      while (true) {
        agent.Send(Flood(agent.sent + 1, rows_of(agent.sent + 1)));
        if (agent.sent % 3 == 0) agent.Sync();
      }
    };
    ASSERT_THROW(send_forever(), Disconnected);
    acknowledged = agent.acknowledged;
    killer.join();  // Under ASan, a fork can inherit the allocator's lock from a thread that is ending.
    daemon->Wait();
    Start();
  }
  const SocketAgent agent = Agent();
  ASSERT_GE(agent.welcome.committed(), acknowledged);
  uint64_t expected = 0;
  for (uint64_t sequence = 1; sequence <= agent.welcome.committed(); ++sequence)
    expected += rows_of(sequence);
  const Answer answer = Viewer().AskCount({});
  EXPECT_THAT(answer.counts, ElementsAre(expected));
  EXPECT_EQ(answer.runs.at(0).records, expected);
  EXPECT_THAT(answer.runs.at(0).notices, IsEmpty());
  EXPECT_EQ(Viewer().Count({{"thread", "0"}}), agent.welcome.committed());
}

TEST_F(ResumeTest, CountersGoPastTwoToTheThirtySecond) {
  constexpr uint64_t kNear = (1ULL << 32) - 2;
  Stop();
  StoreFolder(data).WriteMarks({kNear + 5, kNear});
  Start();
  SocketAgent agent = Agent();
  agent.sent = kNear;
  for (uint64_t dispatch = kNear; dispatch < kNear + 4; ++dispatch) agent.Dispatch(dispatch, 3000);
  agent.Send(RunCounters{.lost_gpu = 3 * kNear});
  agent.Sync();
  Restart();

  EXPECT_EQ(Agent().welcome.committed(), kNear + 9);
  const Answer answer = Viewer().Query({{"dispatch", std::to_string(kNear + 3)}, {"thread", "0"}});
  EXPECT_EQ(answer.records.at(0).position, kNear + 9001);
  EXPECT_EQ(answer.runs.at(0).id, RunId{kNear + 6});
  EXPECT_EQ(answer.runs.at(0).lost(), 3 * kNear);
  EXPECT_EQ(answer.runs.at(0).counters.dispatches, kNear + 4);
}

}  // namespace
}  // namespace shaderlog::daemon
