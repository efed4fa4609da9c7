// Starting, idling and stopping, and who may come in.
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <list>
#include <thread>

#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

namespace fs = std::filesystem;
using testing::Pair;

constexpr uid_t kNobody = 65534;

class LifecycleTest : public DaemonTest {
 protected:
  std::string Proc(const std::string& name) const { return fmt::format("/proc/{}/{}", daemon->pid(), name); }
  ptrdiff_t Entries(const std::string& name) const {
    return std::distance(fs::directory_iterator(Proc(name)), {});
  }

  uint64_t CpuTicks() const {
    const std::string status = Contents(Proc("stat"));
    const auto fields = Split(status, ' ');
    return std::stoull(std::string(fields.at(13))) + std::stoull(std::string(fields.at(14)));
  }
};

TEST_F(LifecycleTest, HelpVersionAndBadUsage) {
  EXPECT_THAT(RunToEnd({"--help"}), Pair(0, HasSubstr("Examples:")));
  EXPECT_THAT(RunToEnd({"--version"}), Pair(0, HasSubstr(SHADERLOG_VERSION)));
  EXPECT_THAT(RunToEnd(Arguments({"--frobnicate"})), Pair(2, HasSubstr("--frobnicate")));
  EXPECT_THAT(RunToEnd(Arguments({"--max-size", "1M"})), Pair(2, HasSubstr("--max-size: 1M is under")));
  EXPECT_THAT(RunToEnd(Arguments({"--max-age", "soon"})), Pair(2, HasSubstr("--max-age")));
  EXPECT_THAT(RunToEnd({"--socket", folder / std::string(200, 'x'), "--data-dir", data}),
              Pair(2, HasSubstr("socket path")));
}

TEST_F(LifecycleTest, PlacesComeFromTheEnvironment) {
  const Child other([&] {
    setenv("SHADERLOG_SOCKET", (folder / "other").c_str(), 1);
    unsetenv("SHADERLOG_DATA_DIR");
    setenv("XDG_STATE_HOME", (folder / "state").c_str(), 1);
    ExecDaemon({}, log);
  });
  ASSERT_TRUE(Eventually([&] { return static_cast<bool>(ConnectToDaemon(folder / "other")); }));
  EXPECT_EQ(FakeViewer(folder / "other").Status().data_dir(), folder / "state/shaderlog");
}

TEST_F(LifecycleTest, ASecondDaemonSaysWhatIsTaken) {
  EXPECT_THAT(RunToEnd({"--socket", socket, "--data-dir", folder / "other"}),
              Pair(1, HasSubstr("holds the socket " + socket)));
  EXPECT_THAT(RunToEnd({"--socket", folder / "s", "--data-dir", data}),
              Pair(1, HasSubstr("holds the data folder " + data)));
  EXPECT_EQ(Viewer().Status().pid(), daemon->pid());
}

TEST_F(LifecycleTest, DaemonsRacingOverAStaleSocketEndAsOne) {
  Kill();
  ASSERT_TRUE(fs::exists(socket));
  std::list<Child> racers;
  for (int i = 0; i < 8; ++i) racers.emplace_back([&] { ExecDaemon(Arguments(), log); });
  ASSERT_TRUE(Eventually(
      [&] { return std::ranges::count_if(racers, &Child::HasExited) == 7 && ConnectToDaemon(socket); }));
  EXPECT_EQ(Viewer().Status().pid(), std::ranges::find_if_not(racers, &Child::HasExited)->pid());
}

TEST_F(LifecycleTest, AFileInTheSocketsPlaceIsLeftAlone) {
  Stop();
  Overwrite(socket, 0, "precious");
  EXPECT_THAT(RunToEnd(Arguments()), Pair(1, HasSubstr("isn't a socket")));
  EXPECT_EQ(Contents(socket), "precious");
}

TEST_F(LifecycleTest, StopHangsUpOnlyOnceAllIsLetGo) {
  FakeAgent agent = Agent();
  FakeViewer tail = Viewer();
  tail.channel.Send(TailRequest({}));
  FakeViewer viewer = Viewer();
  pb::Request request;
  request.mutable_stop();
  viewer.Ask(request);
  EXPECT_THROW(ReceiveReply(viewer.channel), Disconnected);
  EXPECT_FALSE(fs::exists(socket));
  EXPECT_THAT(RunToEnd(Arguments({"--idle-exit", "1ms"})), Pair(0, HasSubstr("stopping: idle")));
  EXPECT_EQ(daemon->Wait(), 0);
  daemon.reset();
}

TEST_F(LifecycleTest, AConnectionKeepsItFromExitingIdle) {
  Restart({"--idle-exit", "1s"});
  std::optional<FakeViewer> viewer = Viewer();
  std::this_thread::sleep_for(std::chrono::milliseconds(2200));
  EXPECT_EQ(viewer->Status().viewers(), 1);
  viewer.reset();
  EXPECT_EQ(daemon->Wait(), 0);
  daemon.reset();
}

TEST_F(LifecycleTest, IdlingWithAnAgentAndATailTakesNoCpu) {
  FakeAgent agent = Agent();
  FakeViewer tail = Viewer();
  tail.channel.Send(TailRequest({}));
  agent.Dispatch(0, 10);
  agent.Sync();
  for (Answer answer; answer.position != 10;) tail.Receive(answer);
  const uint64_t before = CpuTicks();
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  EXPECT_LE(CpuTicks() - before, 2);
}

TEST_F(LifecycleTest, ThreadsAndDescriptorsDoNotPileUp) {
  RunProgram("first", 1, 5000);
  const ptrdiff_t threads = Entries("task");
  const ptrdiff_t descriptors = Entries("fd");
  for (int i = 0; i < 50; ++i) {
    Agent(std::to_string(i)).Dispatch(0, 5000);
    Viewer().channel.Send(TailRequest({}, 10));
  }
  EXPECT_TRUE(Eventually([&] { return Entries("task") <= threads && Entries("fd") <= descriptors; }));
}

TEST_F(LifecycleTest, ItsOwnLogIsKeptSmall) {
  Stop();
  const std::string own_log = data + "/daemon.log";
  Overwrite(own_log, 1 << 20, "old news");
  EXPECT_EQ(Child([&] { ExecDaemon(Arguments({"--idle-exit", "1ms"}), own_log); }).Wait(), 0);
  EXPECT_LT(fs::file_size(own_log), 1000);
}

TEST_F(LifecycleTest, EverythingIsPrivate) {
  RunProgram("a", 1, 10);
  std::vector<std::string> paths = FilesUnder(data, "");
  paths.insert(paths.end(), {data, socket, folder / "run"});
  for (const std::string& path : paths) {
    EXPECT_EQ(fs::status(path).permissions() & (fs::perms::group_all | fs::perms::others_all),
              fs::perms::none)
        << path;
  }
}

TEST_F(LifecycleTest, AFolderThatOthersCanWriteIsRefused) {
  Stop();
  fs::permissions(folder / "run", fs::perms::all);
  EXPECT_THAT(RunToEnd(Arguments()), Pair(1, HasSubstr("other users can write")));
}

TEST_F(LifecycleTest, AnotherUsersFolderIsRefused) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a folder away";
  Stop();
  for (const std::string& path : {data, folder / "run"}) {
    ASSERT_EQ(chown(path.c_str(), kNobody, kNobody), 0);
    EXPECT_THAT(RunToEnd(Arguments()), Pair(1, HasSubstr(path + ": it belongs to uid 65534")));
  }
}

TEST_F(LifecycleTest, AnotherUserIsRefusedEvenThroughOpenPermissions) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can become another user";
  for (const std::string& path : {folder / "", folder / "run", socket}) fs::permissions(path, fs::perms::all);
  Child stranger([&] {
    const sockaddr_un address = SocketAddress(socket);
    Channel channel(UniqueFd(::socket(AF_UNIX, SOCK_STREAM, 0)));
    if (setuid(kNobody) != 0 ||
        connect(channel.socket().get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      FailErrno("connect");
    }
    pb::Reply reply;
    channel.Receive(reply);
    if (reply.error().text().find("uid 65534") == std::string::npos) Fail("it wasn't refused");
  });
  EXPECT_EQ(stranger.Wait(), 0);
}

}  // namespace
}  // namespace shaderlog::daemon
