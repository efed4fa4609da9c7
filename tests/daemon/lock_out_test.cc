// The daemon's socket and store are removed, replaced or made read-only.
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

class LockOutTest : public DaemonTest {
 protected:
  bool ComesBack() const {
    return Eventually([&] { return static_cast<bool>(ConnectToDaemon(socket)); });
  }
};

TEST_F(LockOutTest, ARemovedSocketIsReplacedAndItsClientsStay) {
  SocketAgent agent = Agent();
  for (const std::string& removed : {socket, folder / "run"}) {
    std::filesystem::rename(removed, folder / ("gone" + std::to_string(agent.sent)));
    agent.Dispatch(agent.sent, 10);
    agent.Sync();
    ASSERT_TRUE(ComesBack());
    EXPECT_EQ(Viewer().Status().pid, daemon->pid());
    EXPECT_THAT(RunToEnd({"--socket", socket, "--data-dir", folder / "other"}),
                testing::Pair(1, HasSubstr("holds the socket")));
  }
  agent.Finish();
  EXPECT_EQ(Viewer().Count(), 20);
}

TEST_F(LockOutTest, ADaemonWhoseSocketIsTakenLetsGoOfItsStore) {
  daemon->Suspend();
  std::filesystem::remove_all(folder / "run");
  const Child other([&] {
    ExecDaemon({"--socket", socket, "--data-dir", folder / "other"}, folder / "other.log");
  });
  ASSERT_TRUE(ComesBack());
  daemon->Resume();
  EXPECT_EQ(daemon->Wait(), 0);
  daemon.reset();
  EXPECT_EQ(Viewer().Status().pid, other.pid());
}

TEST_F(LockOutTest, TheNextRunAfterARemovalIsStoredWhole) {
  for (const char* removed : {"", "/runs", "/marks", "/format"}) {
    std::filesystem::remove_all(data + removed);
    RunProgram(fmt::format("after {}", removed), 2, 10);
    Kill();
    Start();
    const Answer answer = Viewer().Query();
    EXPECT_EQ(answer.records.size(), 20) << removed;
    EXPECT_EQ(answer.runs.at(0).lost(), 0) << removed;
  }
}

TEST_F(LockOutTest, WhatARemovedStoreCannotKeepIsNotAcknowledged) {
  for (const bool is_whole_store : {true, false}) {
    const std::string uuid = is_whole_store ? "store" : "segment";
    SocketAgent agent = Agent(uuid);
    agent.Dispatch(0, 10);
    agent.Sync();
    std::filesystem::remove_all(is_whole_store ? data : FilesUnder(data, ".segment").back());
    EXPECT_THROW((agent.Dispatch(1, 8192), agent.Sync()), Disconnected);

    SocketAgent resumed = Agent(uuid);
    resumed.Dispatch(1, 8192);
    resumed.Finish();
    EXPECT_EQ(Viewer().Count(), 8192);
    EXPECT_EQ(Viewer().Runs().back().lost(), 0);
  }
}

TEST_F(LockOutTest, AStoreThatIsPutInItsPlaceIsServedUnharmed) {
  RunProgram("old", 1, 10);
  Stop();
  std::filesystem::rename(data, folder / "backup");
  Start();
  RunProgram("new", 1, 20);
  std::filesystem::rename(data, folder / "aside");
  std::filesystem::rename(folder / "backup", data);
  EXPECT_EQ(Viewer().Count({{"run", "all"}}), 10);
  Restart();
  EXPECT_EQ(Viewer().Count({{"run", "all"}}), 10);
}

TEST_F(LockOutTest, ALossNamesWhatTheSystemSaid) {
  SocketAgent agent = Agent();
  agent.Sync();
  rlimit limit{0, RLIM_INFINITY};
  ASSERT_EQ(prlimit(daemon->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  for (const uint64_t dispatch : {0, 1}) {
    agent.Dispatch(dispatch, 10);
    agent.Sync();
  }
  EXPECT_THAT(Viewer().Runs().at(0).notices,
              ElementsAre(testing::Field(&Notice::text, testing::EndsWith(data + ": File too large"))));
}

TEST_F(LockOutTest, ARunThatDiedWithItsDaemonIsNeverSeenRunning) {
  Child program([&] {
    SocketAgent agent = Agent();
    agent.Dispatch(0, 10);
    agent.Sync();
    pause();
  });
  ASSERT_TRUE(Eventually([&] { return Viewer().Count({{"run", "all"}}) == 10; }));
  Kill();
  program.Signal(SIGKILL);
  Start();
  EXPECT_EQ(Viewer().Query().runs.at(0).state, RunState::kCrashed);
}

}  // namespace
}  // namespace shaderlog::daemon
