// A client breaks the protocol or a limit.
#include "lib/base/bytes.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

class RefusalTest : public DaemonTest {
 protected:
  // The refusal must end that connection alone, and keep what came before the bad message.
  void ExpectRefused(const pb::AgentMessage& message, const std::string& cause, uint64_t skipped = 0) {
    SocketAgent bystander = Agent("bystander of " + cause);
    SocketAgent agent = Agent(cause);
    agent.Dispatch(0, 10);
    agent.sent += skipped;
    agent.Send(message);
    EXPECT_THAT([&] { agent.Sync(); }, IsRefused(cause));
    EXPECT_THROW(agent.Sync(), Disconnected);
    EXPECT_EQ(Viewer().Count(), 10);
    bystander.Finish();
  }
};

TEST_F(RefusalTest, AnotherProtocolVersion) {
  Channel channel = Connect(socket);
  pb::Hello hello;
  hello.set_protocol(kProtocolVersion + 1);
  channel.Send(hello);
  pb::Reply reply;
  ASSERT_TRUE(channel.Receive(reply));
  EXPECT_EQ(reply.error().kind(), pb::Error::VERSION_MISMATCH);
  EXPECT_THAT(reply.error().text(), HasSubstr(fmt::format("protocol {}", kProtocolVersion + 1)));
}

TEST_F(RefusalTest, AnOversizeFrameAsSoonAsItsHeaderArrives) {
  Channel channel = Connect(socket);
  WriteAll(channel.socket().get(), AsBytes(std::array<uint32_t, 1>{kMaxMessageBytes + 1}));
  EXPECT_THAT([&] { ReceiveReply(channel); }, IsRefused("over the limit"));
}

TEST_F(RefusalTest, AFrameThatIsNoMessage) {
  Channel channel = Connect(socket);
  WriteAll(channel.socket().get(), AsBytes(std::array<uint32_t, 2>{4, 0xFFFFFFFF}));
  EXPECT_THAT([&] { ReceiveReply(channel); }, IsRefused("isn't a valid"));
}

TEST_F(RefusalTest, AClientThatNeverSaysHello) {
  Channel channel = Connect(socket);
  EXPECT_THAT([&] { ReceiveReply(channel); }, IsRefused("no hello"));
}

TEST_F(RefusalTest, BadIdentities) {
  const auto connect_as = [&](const RunIdentity& identity) {
    return [=, this] { SocketAgent(socket, identity); };
  };
  EXPECT_THAT(connect_as({}), IsRefused("no uuid"));
  EXPECT_THAT(connect_as({.uuid = "a", .program = std::string(9000, 'x')}), IsRefused("limit of 8192"));
  EXPECT_THAT(connect_as({.uuid = "a", .filter = {{"grep", "x"}}}), IsRefused("--grep"));
  EXPECT_THAT(connect_as({.uuid = "a", .filter = Terms(200'000)}), IsRefused("a hello is over the limit"));
  EXPECT_THAT(Viewer().Runs(), IsEmpty());
}

TEST_F(RefusalTest, MessagesOutOfTurnOrWithoutMeaning) {
  ExpectRefused(MessageOf(Flood(1, 1)), "out of turn", 1);
  ExpectRefused({}, "nothing in it");
  ExpectRefused(Goodbye({}, RunState::kRunning), "still running");
}

TEST_F(RefusalTest, BadBatches) {
  Batch batch = Flood(1, 5000);
  batch.tables[0].site = SiteId{77};
  ExpectRefused(MessageOf(batch), "site 77 was never defined");
  batch.tables[0].site = kErrorSite;
  ExpectRefused(MessageOf(batch), "words of values");
  ExpectRefused(MessageOf(Flood(1, kMaxBatchRows + 1)), "limit of 8192");
  ExpectRefused(MessageOf(Batch{}), "no records");
  pb::AgentMessage huge;
  huge.mutable_records()->resize(kMaxBatchBytes + 1);
  ExpectRefused(huge, fmt::format("limit of {}", kMaxBatchBytes));
}

TEST_F(RefusalTest, BadDefinitionsCommandsAndTexts) {
  ExpectRefused(MessageOf(DefinitionList{.sites = {{SiteId{9}, kComputeShader}}}), "site 9 is out of turn");
  ExpectRefused(MessageOf(Notice{"format", std::string(9000, 'x')}), "a text of 9000 bytes");
  Command command = SampleCommand(1);
  command.origin.context = std::make_shared<Context>(Context{"", {ShaderId{8}}});
  ExpectRefused(MessageOf(std::vector{command}), "shader 8 was never defined");
}

TEST_F(RefusalTest, TooManySites) {
  DefinitionList list;
  for (uint32_t id = 6; id <= kMaxSites + 1; ++id) list.sites.push_back({SiteId{id}, kComputeShader});
  ExpectRefused(MessageOf(list), fmt::format("limit of {} sites", kMaxSites));
}

TEST_F(RefusalTest, NoticesAreDeduplicatedAndCapped) {
  SocketAgent agent = Agent();
  for (size_t i = 0; i < 4 * RunInfo::kMaxNotices; ++i) agent.Send(Notice{"format", std::to_string(i / 2)});
  agent.Finish();
  const std::vector<Notice> notices = Viewer().Runs().at(0).notices;
  ASSERT_EQ(notices.size(), RunInfo::kMaxNotices);
  EXPECT_EQ(notices[5].text, "5");
  EXPECT_THAT(notices.back().text, HasSubstr("too many"));
}

TEST_F(RefusalTest, AnOversizeRequest) {
  EXPECT_THAT(
      [&] {
        Viewer().Query(Terms(100, {"label", std::string(20'000, 'x')}));
      },
      IsRefused("a request is over"));
}

TEST_F(RefusalTest, TooManyConnectionsUntilSomeClose) {
  std::vector<SocketViewer> viewers;
  const auto connect_forever = [&] {
    while (viewers.size() < 1000) viewers.push_back(Viewer());
  };
  EXPECT_THAT(connect_forever, IsRefused("limit of 256 connections"));
  viewers.erase(viewers.begin() + 1, viewers.end());
  EXPECT_TRUE(Eventually([&] { return viewers[0].Status().viewers == 1; }));
  EXPECT_NO_THROW(Viewer());
}

}  // namespace
}  // namespace shaderlog::daemon
