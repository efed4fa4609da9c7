#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <optional>

#include "lib/ipc/socket.h"
#include "tests/daemon/daemon_process.h"
#include "tests/daemon/local_clients.h"

namespace shaderlog::daemon {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Inside a test, `Run` names a method of GoogleTest's.
using RunInfo = shaderlog::Run;

inline auto IsRefused(const std::string& cause) { return testing::ThrowsMessage<Refusal>(HasSubstr(cause)); }

inline auto FailsWith(const std::string& cause) { return testing::ThrowsMessage<Error>(HasSubstr(cause)); }

inline auto IsNotice(const std::string& kind, const std::string& text = "") {
  return testing::AllOf(testing::Field(&Notice::kind, kind), testing::Field(&Notice::text, HasSubstr(text)));
}

// Each test starts with an empty store that is open in this process. There is no daemon and no socket.
class StoreTest : public testing::Test {
 protected:
  // No agent or viewer may be used past this.
  void Close() { store.reset(); }
  void Open(const StoreLimits& limits = {}) { store.emplace(store_folder, limits); }

  LocalAgent Agent(const std::string& uuid = "a") { return {*store, workers, Identity(uuid)}; }
  LocalViewer Viewer() { return {*store, workers}; }
  void RunProgram(const std::string& uuid, uint64_t dispatches, uint32_t records) {
    Agent(uuid).Play(dispatches, records);
  }

  const TempFolder folder;
  const std::string data = folder / "data";
  const StoreFolder store_folder{data};
  std::optional<Store> store{std::in_place, store_folder, StoreLimits{}};
  WorkerPool workers{2};
};

// For tests of the protocol and the process. Each test starts with a daemon running, and ends by checking
// that it stops cleanly.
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

  SocketAgent Agent(const std::string& uuid = "a") const { return {socket, Identity(uuid)}; }
  SocketViewer Viewer() const { return SocketViewer(socket); }

  void RunProgram(const std::string& uuid, uint64_t dispatches, uint32_t records) const {
    Agent(uuid).Play(dispatches, records);
  }

  const TempFolder folder;
  const std::string socket = folder / "run/socket";
  const std::string data = folder / "data";
  const std::string log = folder / "log";
  std::optional<Child> daemon;
};

}  // namespace shaderlog::daemon
