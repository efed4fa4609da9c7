// Drives the client library against a real daemon, as a program other than the CLI would. Every test also
// checks that the library writes nothing to stdout or stderr.
#include "lib/client/client.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "lib/client/analysis_stream.h"
#include "lib/client/daemon_launch.h"
#include "lib/client/runs.h"
#include "lib/client/subscription.h"
#include "lib/client/upload.h"

namespace shaderlog::client {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// Inside a test, `Run` names a method of GoogleTest's.
using RunInfo = shaderlog::Run;

struct RecordingListener : Listener {
  void OnNotice(std::string_view text) override { notices.emplace_back(text); }
  void OnRequestProgress(const RequestProgress& report) override {
    progress.push_back(report);
    is_showing_progress = true;
  }
  void OnProgressEnd() override { is_showing_progress = false; }

  std::vector<std::string> notices;
  std::vector<RequestProgress> progress;
  bool is_showing_progress = false;
};

class ClientTest : public testing::Test {
 protected:
  void SetUp() override {
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    // Keeps the user's own configuration away from the daemon.
    setenv("XDG_CONFIG_HOME", folder_.c_str(), 1);
    unsetenv("SHADERLOG_CONFIG");
  }

  void TearDown() override {
    EXPECT_NO_THROW(StopDaemon());
    const std::string out = testing::internal::GetCapturedStdout();
    const std::string errors = testing::internal::GetCapturedStderr();
    EXPECT_EQ(out, "");
    EXPECT_EQ(errors, "");
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string socket() const { return folder_ + "/socket"; }
  Endpoints EndpointsOf(const std::string& store) const {
    return Endpoints({.socket = socket(), .data_dir = folder_ + "/" + store, .address = "local"});
  }

  Client Launch(const std::string& store = "store") {
    return ConnectOrLaunch(EndpointsOf(store), SHADERLOGD, listener_);
  }

  void StopDaemon() {
    std::optional<Client> client = Client::Connect(socket(), listener_);
    if (!client) return;
    client->Send(StopRequest{});
    client->AwaitHangUp();
  }

  // Stores a run in which each of `threads` threads logs its own number as "x".
  RunId AddRun(const std::string& uuid, uint32_t threads) const {
    Upload upload(socket(), {.uuid = uuid, .started = Now()});
    upload.Send(DefinitionList{
        {{ShaderId{1}}},
        {{.id = SiteId{1}, .shader = ShaderId{1}, .format = {"x=%u", std::vector<ArgumentType>(1)}}}});
    const Origin origin{0, 0, 0, Now()};
    upload.Send(Command{origin});
    std::vector<uint64_t> keys(threads);
    std::iota(keys.begin(), keys.end(), 0);
    const std::vector<uint32_t> values(keys.begin(), keys.end());
    BatchBuilder builder;
    builder.BeginSection({origin, Stage::kCompute});
    builder.Append(SiteId{1}, 1, keys, values.data());
    upload.Send(builder.Take());
    return upload.Finish({.dispatches = 1, .submits = 1});
  }

  static Records NextRecords(Subscription& subscription) {
    while (true) {
      Reply reply = subscription.Receive(Channel::kNever, -1).value();
      if (auto* records = std::get_if<Records>(&reply)) return std::move(*records);
    }
  }

  RecordingListener listener_;

 private:
  std::string folder_ = testing::TempDir() + "shaderlog-XXXXXX";
};

TEST_F(ClientTest, LaunchesADaemonAndReadsBackARun) {
  EXPECT_FALSE(Client::Connect(socket(), listener_));
  Client client = Launch();
  const RunId id = AddRun("a", 5);

  const Records records = client.AskOne<Records>(QueryRequest{{{"thread", "3.."}}});
  EXPECT_EQ(records.run, id);
  EXPECT_THAT(records.batch.tables.at(0).columns.at(0), ElementsAre(3, 4));

  AnalysisStream stats(client, {{}, StatsQuestion{}});
  EXPECT_EQ(std::get<SiteSummary>(stats.Next().value()).values.at(0).max, 4);
  EXPECT_EQ(stats.latest().definitions.site(SiteId{1}).format.text(), "x=%u");
  EXPECT_FALSE(stats.Next());
  EXPECT_THAT(listener_.notices, IsEmpty());
}

TEST_F(ClientTest, ExportsAFileThatImportsAsANewRun) {
  Client client = Launch();
  AddRun("a", 5);
  const UniqueFd file(memfd_create("capture", MFD_CLOEXEC));
  const std::vector<RunInfo> exported =
      ExportRuns(client, {}, [&](std::string_view bytes) { WriteAll(file.get(), bytes); });
  EXPECT_THAT(exported, ElementsAre(testing::Field(&RunInfo::id, RunId{1})));
  EXPECT_EQ(client.AskOne<RunInfo>(ImportRequest{file.get()}).records, 5);

  std::vector<FilterTerm> filter{{"run", "1,last"}};
  EXPECT_TRUE(PinLastRun(client, filter));
  EXPECT_EQ(filter.front().value, "1,2");
}

TEST_F(ClientTest, ThrowsTheDaemonsErrors) {
  Client client = Launch();
  EXPECT_THAT(
      [&] {
        client.Ask<Records>(QueryRequest{{{"thread", "9..1"}}});
      },
      ThrowsMessage<UsageError>(HasSubstr("ends before it starts")));
  EXPECT_THAT(listener_.notices, IsEmpty());
}

TEST_F(ClientTest, ThrowsTheReasonWhyADaemonWillNotStart) {
  EXPECT_THAT([&] { ConnectOrLaunch(EndpointsOf("store"), "false", listener_); },
              ThrowsMessage<Error>("can't start the daemon: it exited with status 1"));
}

TEST_F(ClientTest, GivesTheDaemonsNoticesToTheListener) {
  Client client = Launch();
  client.Send(TailRequest{.after = 1000});
  client.Send(TailControl::kFinish);
  while (const std::optional<Reply> reply = client.Next())
    EXPECT_FALSE(std::holds_alternative<Notice>(*reply));
  EXPECT_THAT(listener_.notices, ElementsAre(HasSubstr("beyond the end of the store")));
}

TEST_F(ClientTest, GivesANoticeIfTheRunningDaemonHasAnotherStore) {
  Launch("first");
  Launch("first");
  EXPECT_THAT(listener_.notices, IsEmpty());
  Launch("second");
  EXPECT_THAT(listener_.notices, ElementsAre(testing::ContainsRegex("already serves .*/first;")));
}

TEST_F(ClientTest, ReportsTheProgressOfASlowRequestAndThenItsEnd) {
  Client client = Launch();
  AddRun("a", 5);
  client.Send(QueryRequest{});
  // A sleep never ends early, so it makes the request slow on any machine.
  std::this_thread::sleep_for(Client::kProgressDelay);
  EXPECT_TRUE(client.Next());
  ASSERT_THAT(listener_.progress, testing::Not(IsEmpty()));
  EXPECT_GE(listener_.progress.front().elapsed, Client::kProgressDelay);
  Launch();  // Like the connection that checks on the daemon during a slow request.
  EXPECT_TRUE(listener_.is_showing_progress);

  while (client.Next()) continue;
  EXPECT_FALSE(listener_.is_showing_progress);
}

TEST_F(ClientTest, ASubscriptionResumesAfterARestartAndSaysSo) {
  Subscription subscription(socket(), {.after = 0}, Launch(), listener_);
  const RunId first = AddRun("a", 2);
  EXPECT_EQ(NextRecords(subscription).run, first);

  StopDaemon();
  Launch();
  const RunId second = AddRun("b", 3);
  const Records resumed = NextRecords(subscription);
  EXPECT_EQ(resumed.run, second);
  EXPECT_THAT(resumed.batch.invocations, ElementsAre(0, 1, 2));
  EXPECT_THAT(listener_.notices,
              ElementsAre("lost the daemon; waiting for it to come back", "reconnected to the daemon"));
}

}  // namespace
}  // namespace shaderlog::client
