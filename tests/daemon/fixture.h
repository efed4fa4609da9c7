#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <optional>

#include "lib/ipc/socket.h"
#include "tests/daemon/clients.h"
#include "tests/daemon/daemon_process.h"

namespace shaderlog::daemon {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Inside a test, `Run` names a method of GoogleTest's.
using RunInfo = shaderlog::Run;

inline auto IsRefused(const std::string& cause) { return testing::ThrowsMessage<Refusal>(HasSubstr(cause)); }

inline auto IsNotice(const std::string& kind, const std::string& text = "") {
  return testing::AllOf(testing::Field(&Notice::kind, kind), testing::Field(&Notice::text, HasSubstr(text)));
}

// Each test starts with a daemon running, and ends by checking that it stops cleanly.
class DaemonTest : public testing::Test {
 protected:
  void SetUp() override { Start(); }
  void TearDown() override {
    if (daemon) Stop();
  }

  std::vector<std::string> Arguments(std::vector<std::string> more = {}) const {
    more.insert(more.end(), {"--socket", socket, "--data-dir", data});
    return more;
  }

  void Start(const std::vector<std::string>& more = {}) {
    daemon.emplace([&] { ExecDaemon(Arguments(more), log); });
    ASSERT_TRUE(Eventually([&] { return daemon->HasExited() || ConnectToDaemon(socket); }));
    ASSERT_NO_THROW(Viewer()) << Contents(log);
  }
  void Stop() {
    EXPECT_EQ(daemon->Signal(SIGTERM), 0) << Contents(log);
    daemon.reset();
  }
  void Kill() { daemon.reset(); }
  void Restart(const std::vector<std::string>& more = {}) {
    Stop();
    Start(more);
  }

  // Runs a daemon that should exit by itself, and returns its status and its output.
  std::pair<int, std::string> RunToEnd(const std::vector<std::string>& arguments) const {
    const TempFolder output;
    const int status = Child([&] { ExecDaemon(arguments, output / "log"); }).Wait();
    return {status, Contents(output / "log")};
  }

  FakeAgent Agent(const std::string& uuid = "a") const { return {socket, Identity(uuid)}; }
  FakeViewer Viewer() const { return FakeViewer(socket); }

  // A whole run of `dispatches` dispatches with `records` each.
  void RunProgram(const std::string& uuid, uint64_t dispatches, uint32_t records) const {
    FakeAgent agent = Agent(uuid);
    for (uint64_t dispatch = 0; dispatch < dispatches; ++dispatch) agent.Dispatch(dispatch, records);
    agent.Finish({.dispatches = dispatches});
  }

  const TempFolder folder;
  const std::string socket = folder / "run/socket";
  const std::string data = folder / "data";
  const std::string log = folder / "log";
  std::optional<Child> daemon;
};

}  // namespace shaderlog::daemon
