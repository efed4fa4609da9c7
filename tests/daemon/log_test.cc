// The daemon's own log: its level, and its rotation.
#include <filesystem>

#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

using testing::Not;

class LogTest : public DaemonTest {
 protected:
  static constexpr uint64_t kMaxFileBytes = 256 * kKiB;

  // Restarts the daemon as a command launches it, with its stderr appended to daemon.log.
  void Launch() {
    if (daemon) Stop();
    daemon.emplace([&] { ExecDaemon(Arguments(), own_log); });
    ASSERT_TRUE(Eventually([&] { return daemon->HasExited() || ConnectToDaemon(socket); }));
  }

  // Makes the daemon log a warning of about 4 KiB that has "<number>" in it.
  void Provoke(int number) const {
    const RunIdentity identity{.uuid = "a", .filter = {{"thread", fmt::format("<{}>{:x<4000}", number, "")}}};
    EXPECT_THROW(SocketAgent(socket, identity), Refusal);
  }

  // Returns the whole log of a daemon that meets one event of each level.
  std::string LogWith(const std::vector<std::string>& arguments) {
    if (daemon) Stop();
    std::filesystem::remove(log);
    Start(arguments);
    Provoke(0);
    // A folder in the place of the run's first segment makes the disk refuse its records.
    const size_t next_run = Viewer().Runs().size() + 1;
    const std::string segment = fmt::format("{}/runs/{}-1.segment", data, next_run);
    std::filesystem::create_directory(segment);
    RunProgram(std::to_string(next_run), 1, 1);
    std::filesystem::remove(segment);
    Stop();
    return Contents(log);
  }

  const std::string own_log = data + "/daemon.log";
};

TEST_F(LogTest, ALevelDropsTheLinesBelowIt) {
  const auto levels_in = [](const std::string& text) {
    std::string levels;
    for (const std::string level : {"[debug]", "[info]", "[warning]", "[error]"}) {
      if (text.find(level) != std::string::npos) levels += level;
    }
    return levels;
  };
  EXPECT_EQ(levels_in(LogWith({})), "[info][warning][error]");
  EXPECT_EQ(levels_in(LogWith({"--log-level", "debug"})), "[debug][info][warning][error]");
  EXPECT_EQ(levels_in(LogWith({"--log-level", "error"})), "[error]");
  Overwrite(folder / "settings.toml", 0, "log-level = \"warn\"\n");
  EXPECT_EQ(levels_in(LogWith({"--config", folder / "settings.toml"})), "[warning][error]");
}

TEST_F(LogTest, AnUnknownLevelIsRefusedWithTheChoices) {
  EXPECT_THAT(RunToEnd(Arguments({"--log-level", "loud"})),
              testing::Pair(2, HasSubstr("--log-level: 'loud' isn't one of: debug, info, warn, error")));
}

TEST_F(LogTest, RotatesThroughThreeFilesAndLosesOnlyTheOldestLines) {
  constexpr int kLines = 250;
  Launch();
  for (int number = 0; number < kLines; ++number) Provoke(number);
  EXPECT_EQ(std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", daemon->pid())), own_log);
  Stop();

  ASSERT_THAT(FilesUnder(data, ".log"), ElementsAre(data + "/daemon.1.log", data + "/daemon.2.log", own_log));
  std::string kept;
  for (const std::string& path : {data + "/daemon.2.log", data + "/daemon.1.log", own_log}) {
    EXPECT_LE(std::filesystem::file_size(path), kMaxFileBytes);
    kept += Contents(path);
  }
  EXPECT_THAT(kept, Not(HasSubstr("<0>")));
  size_t at = 0;
  for (int number = kLines - 120; number < kLines; ++number) {
    at = kept.find(fmt::format("<{}>", number), at);
    ASSERT_NE(at, std::string::npos) << number;
  }
}

TEST_F(LogTest, ItsOwnLogIsKeptSmall) {
  Overwrite(own_log, 1 << 20, "old news");
  Launch();
  Stop();
  EXPECT_LT(std::filesystem::file_size(own_log), 1000);
  EXPECT_TRUE(Contents(data + "/daemon.1.log").ends_with("old news"));
}

TEST_F(LogTest, TheReasonForNotStartingStaysInTheFileThatTheLauncherOpened) {
  Stop();
  Overwrite(own_log, 1 << 20, "old news\n");
  // The daemon logs that it rebuilds this catalog, and then fails over the segment.
  Overwrite(data + "/catalog.sqlite", 0, "not a database");
  std::filesystem::create_directory(data + "/runs/1-1.segment");
  EXPECT_EQ(Child([&] { ExecDaemon(Arguments(), own_log); }).Wait(), 1);
  EXPECT_THAT(FilesUnder(data, ".log"), ElementsAre(own_log));
  EXPECT_THAT(Contents(own_log).substr(1 << 20),
              testing::ContainsRegex("rebuilding.*\nshaderlogd: .*1-1.segment"));
}

TEST_F(LogTest, GoesOnWhenItCannotRotate) {
  std::filesystem::create_directories(data + "/daemon.2.log/in the way");
  Overwrite(data + "/daemon.1.log", 0, "older news");
  Overwrite(own_log, kMaxFileBytes, "old news");
  Launch();
  Provoke(1);
  EXPECT_THAT(Contents(own_log), testing::AllOf(HasSubstr("listens on"), HasSubstr("<1>")));
}

TEST_F(LogTest, AnyOtherStderrIsLeftAlone) {
  Overwrite(log, 1 << 20, "old news");
  Restart();
  EXPECT_GT(std::filesystem::file_size(log), 1 << 20);
  EXPECT_THAT(FilesUnder(folder / "", ".log"), IsEmpty());
}

}  // namespace
}  // namespace shaderlog::daemon
