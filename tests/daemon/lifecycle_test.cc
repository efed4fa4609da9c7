// Starting, idling and stopping, and who may come in.
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <list>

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

  // One field of a thread's status, as proc(5) lists them.
  std::string ThreadStatus(const std::string& thread, const std::string& field) const {
    const std::string status = "\n" + Contents(Proc("task/" + thread + "/status"));
    const size_t begin = status.find('\t', status.find("\n" + field + ":")) + 1;
    return status.substr(begin, status.find('\n', begin) - begin);
  }
  uint64_t TimesSlept(const std::string& thread) const {
    return std::stoull(ThreadStatus(thread, "voluntary_ctxt_switches"));
  }
  bool IsAsleep(const std::string& thread) const { return ThreadStatus(thread, "State").starts_with("S"); }

  // Empty until the thread has given itself the name.
  std::string ThreadNamed(const std::string& name) const {
    for (const fs::directory_entry& entry : fs::directory_iterator(Proc("task"))) {
      if (ThreadStatus(entry.path().filename(), "Name") == name) return entry.path().filename();
    }
    return "";
  }

  // How often the main thread and each session and worker have gone to sleep. Empty if one of them is awake.
  std::map<std::string, uint64_t> Sleepers() const {
    std::map<std::string, uint64_t> sleepers;
    for (const fs::directory_entry& entry : fs::directory_iterator(Proc("task"))) {
      const std::string thread = entry.path().filename();
      const std::string name = ThreadStatus(thread, "Name");
      if (name != "session" && name != "worker" && thread != std::to_string(daemon->pid())) continue;
      if (!IsAsleep(thread)) return {};
      sleepers[fmt::format("{} {}", name, thread)] = TimesSlept(thread);
    }
    return sleepers;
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
  EXPECT_EQ(SocketViewer(folder / "other").Status().data_dir, folder / "state/shaderlog");
}

TEST_F(LifecycleTest, ASecondDaemonSaysWhatIsTaken) {
  EXPECT_THAT(RunToEnd({"--socket", socket, "--data-dir", folder / "other"}),
              Pair(1, HasSubstr("holds the socket " + socket)));
  EXPECT_THAT(RunToEnd({"--socket", folder / "s", "--data-dir", data}),
              Pair(1, HasSubstr("holds the data folder " + data)));
  EXPECT_EQ(Viewer().Status().pid, daemon->pid());
}

TEST_F(LifecycleTest, DaemonsRacingOverAStaleSocketEndAsOne) {
  Kill();
  ASSERT_TRUE(fs::exists(socket));
  std::list<Child> racers;
  for (int i = 0; i < 8; ++i) racers.emplace_back([&] { ExecDaemon(Arguments(), log); });
  ASSERT_TRUE(Eventually(
      [&] { return std::ranges::count_if(racers, &Child::HasExited) == 7 && ConnectToDaemon(socket); }));
  EXPECT_EQ(Viewer().Status().pid, std::ranges::find_if_not(racers, &Child::HasExited)->pid());
}

TEST_F(LifecycleTest, AFileInTheSocketsPlaceIsLeftAlone) {
  Stop();
  Overwrite(socket, 0, "precious");
  EXPECT_THAT(RunToEnd(Arguments()), Pair(1, HasSubstr("isn't a socket")));
  EXPECT_EQ(Contents(socket), "precious");
}

TEST_F(LifecycleTest, StopHangsUpOnlyOnceAllIsLetGo) {
  SocketAgent agent = Agent();
  SocketViewer tail = Viewer();
  tail.Send(TailRequest{});
  SocketViewer viewer = Viewer();
  viewer.Ask(StopRequest{});
  EXPECT_THROW(ReceiveReply(viewer.channel), Disconnected);
  EXPECT_FALSE(fs::exists(socket));
  EXPECT_THAT(RunToEnd(Arguments({"--idle-exit", "1ms"})), Pair(0, HasSubstr("stopping: idle")));
  EXPECT_EQ(daemon->Wait(), 0);
  daemon.reset();
}

TEST_F(LifecycleTest, AConnectionKeepsItFromExitingIdle) {
  Stop();
  // Such a daemon exits at its first upkeep, so it is started again until the viewer gets in ahead of that.
  std::optional<SocketViewer> viewer;
  ASSERT_TRUE(Eventually([&] {
    if (!daemon || daemon->HasExited())
      daemon.emplace([&] { ExecDaemon(Arguments({"--idle-exit", "1ms", "--max-age", "1ms"}), log); });
    try {
      viewer = Viewer();
    } catch (const Disconnected&) {
      return false;
    }
    return true;
  }));
  // Only upkeep evicts by age. By the second eviction, one has run to its end with the viewer alone
  // connected.
  for (const char* uuid : {"a", "b"}) {
    RunProgram(uuid, 1, 1);
    ASSERT_TRUE(Eventually([&] { return viewer->Runs().back().evicted == 1; }));
  }
  viewer.reset();
  EXPECT_EQ(daemon->Wait(), 0);
  daemon.reset();
}

TEST_F(LifecycleTest, IdlingWithAnAgentAndATailTakesNoCpu) {
  SocketAgent agent = Agent();
  SocketViewer tail = Viewer();
  tail.Send(TailRequest{});
  agent.Dispatch(0, 5000);
  agent.Sync();
  for (Answer answer; answer.position != 5000;) tail.Receive(answer);

  // If two looks agree, no thread ran between them, so none is left that could wake another.
  std::string upkeep;
  std::map<std::string, uint64_t> before;
  ASSERT_TRUE(Eventually([&] {
    try {
      upkeep = ThreadNamed("upkeep");
      before = Sleepers();
      return before.size() == 3 + WorkerPool::DefaultSize() && !upkeep.empty() && IsAsleep(upkeep) &&
             before == Sleepers();
    } catch (const SystemError&) {
      return false;  // The session of an earlier connection has just ended.
    }
  }));
  // The upkeep thread wakes each second, and that must wake no other.
  const uint64_t upkeeps = TimesSlept(upkeep);
  ASSERT_TRUE(Eventually([&] { return TimesSlept(upkeep) >= upkeeps + 2; }));
  EXPECT_EQ(Sleepers(), before);
}

TEST_F(LifecycleTest, AnInterruptStopsItCleanly) {
  const SocketAgent agent = Agent();
  EXPECT_EQ(daemon->Signal(SIGINT), 0);
  daemon.reset();
  EXPECT_THAT(Contents(log), HasSubstr("stopping: SIGINT"));
}

TEST_F(LifecycleTest, ThreadsAndDescriptorsDoNotPileUp) {
  RunProgram("first", 1, 5000);
  const ptrdiff_t threads = Entries("task");
  const ptrdiff_t descriptors = Entries("fd");
  for (int i = 0; i < 50; ++i) {
    Agent(std::to_string(i)).Dispatch(0, 5000);
    Viewer().Send(TailRequest{.last = 10});
  }
  EXPECT_TRUE(Eventually([&] { return Entries("task") <= threads && Entries("fd") <= descriptors; }));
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
  Child other_user([&] {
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
  EXPECT_EQ(other_user.Wait(), 0);
}

}  // namespace
}  // namespace shaderlog::daemon
