// Queries and listings, first on a store alone, and then over the socket.
#include "daemon/query/query.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

using testing::Pair;

using RequestTest = StoreTest;

TEST_F(RequestTest, AnEmptyStoreIsNoError) {
  LocalViewer viewer = Viewer();
  EXPECT_THAT(viewer.Query().records, IsEmpty());
  EXPECT_EQ(viewer.Count({{"run", "last"}}), 0);
  EXPECT_THAT(viewer.Runs(), IsEmpty());
  EXPECT_THAT(viewer.Dispatches().dispatches, IsEmpty());
}

TEST_F(RequestTest, ANamedRunMustExistButARangeNeedNot) {
  RunProgram("a", 1, 10);
  LocalViewer viewer = Viewer();
  EXPECT_THAT([&] { viewer.Query({{"run", "1,2"}}); }, FailsWith("there is no run 2"));
  EXPECT_EQ(viewer.Count({{"run", "1..9"}}), 10);
}

TEST_F(RequestTest, GrepMatchesFormattedText) {
  RunProgram("a", 2, 100);
  EXPECT_EQ(Viewer().Count({{"grep", "^step 1 weight=2\\.[05]0* "}}), 2);
}

TEST_F(RequestTest, TheLastDispatchIsTheLastThatLogged) {
  LocalAgent agent = Agent();
  agent.Dispatch(0, 5);
  agent.Dispatch(1, 7);
  agent.Dispatch(2, 0);
  agent.Finish();
  EXPECT_EQ(Viewer().Count({{"dispatch", "last"}}), 7);
  RunProgram("silent", 3, 0);
  EXPECT_THAT(Viewer().Dispatches({{"dispatch", "last"}}).dispatches, IsEmpty());
}

TEST_F(RequestTest, DispatchesAreChosenByThemselvesOrByTheirRecords) {
  LocalAgent agent = Agent();
  agent.Dispatch(0, 20'000);
  agent.Dispatch(1, 0);
  agent.Sync();
  agent.Dispatch(2, 10);
  agent.Sync();
  LocalViewer viewer = Viewer();
  EXPECT_THAT(viewer.Dispatches().dispatches, ElementsAre(Pair(0, 20'000), Pair(1, 0), Pair(2, 10)));
  EXPECT_THAT(viewer.Dispatches({{"frame", "1.."}, {"stage", "compute"}}).dispatches,
              ElementsAre(Pair(1, 0), Pair(2, 10)));
  EXPECT_THAT(viewer.Dispatches({{"thread", "9,15000"}}).dispatches, ElementsAre(Pair(0, 2), Pair(2, 1)));
  EXPECT_THAT(viewer.Dispatches({{"stage", "vertex"}}).dispatches, IsEmpty());
}

TEST_F(RequestTest, UsageCountsCommandsByShaderAndRecordsBySite) {
  RunProgram("a", 3, 10);
  const Answer answer = Viewer().Ask(ListRequest{ListRequest::kDefinitions, {{"dispatch", "1.."}}});
  EXPECT_EQ(answer.definitions.at(RunId{1}).sites().size(), 5);
  EXPECT_THAT(answer.usage.commands_by_shader, ElementsAre(2, 0, 0));
  EXPECT_THAT(answer.usage.records_by_site, ElementsAre(20, 0, 0, 0, 0));
}

TEST_F(RequestTest, ASinkThatCancelsEndsAScanThatReadsAhead) {
  class Impatient : public AnswerSink {
    void CheckCancelled() const override {
      if (!answer.records.empty()) Fail("cancelled");
    }
  };
  RunProgram("a", 90, 2000);
  Impatient sink;
  QueryContext context(*store, workers, sink);
  EXPECT_THAT([&] { AnswerQuery(context, {}); }, FailsWith("cancelled"));
  EXPECT_LT(sink.answer.records.size(), 90 * 2000 / 2);
  EXPECT_THAT(sink.answer.notices, IsEmpty());
}

using SocketRequestTest = DaemonTest;

TEST_F(SocketRequestTest, BadFiltersAreTheUsersMistakeAndNameTheFlag) {
  SocketViewer viewer = Viewer();
  const std::vector<Terms> mistakes = {{{"grep", "(unclosed"}},
                                       {{"grep", std::string(5000, 'x')}},
                                       {{"grep", "(\\pL{100}){10}"}},
                                       Terms(33, {"grep", "x"}),
                                       {{"thread", "seven"}}};
  for (const Terms& terms : mistakes) {
    EXPECT_THAT([&] { viewer.Query(terms); }, IsRefused("--" + terms[0].name));
    EXPECT_THAT([&] { viewer.Query(terms); },
                testing::Throws<Refusal>(testing::Field(&Refusal::kind, pb::Error::BAD_REQUEST)));
  }
}

TEST_F(SocketRequestTest, ARequestThatCannotBeDecodedLeavesTheConnectionUsable) {
  SocketViewer viewer = Viewer();
  pb::Request message;
  viewer.channel.Send(message);
  EXPECT_THAT([&] { ReceiveReply(viewer.channel); }, IsRefused("doesn't know that request"));
  viewer.Send(TailControl::kSkip);  // Outside a tail, it gets no reply.
  EXPECT_EQ(viewer.Status().pid, daemon->pid());
}

TEST_F(SocketRequestTest, StatusDescribesTheDaemon) {
  SocketAgent agent = Agent();
  agent.Dispatch(0, 10);
  agent.Sync();
  const DaemonStatus status = Viewer().Status();
  EXPECT_EQ(status.pid, daemon->pid());
  EXPECT_EQ(status.data_dir, data);
  EXPECT_EQ(status.agents, 1);
  EXPECT_EQ(status.runs, 1);
  EXPECT_EQ(status.records, 10);
  EXPECT_EQ(status.max_bytes, 4ULL << 30);
  EXPECT_NEAR(static_cast<double>(status.store_bytes), static_cast<double>(BytesUnder(data)), 16'384);
}

TEST_F(SocketRequestTest, AStalledQueryBlocksNobodyAndHangingUpCancelsIt) {
  RunProgram("a", 1, 100'000);
  std::optional<SocketViewer> stalled = Viewer();
  stalled->Send(QueryRequest{{{"run", "1"}}});
  RunProgram("b", 1, 20'000);
  SocketViewer viewer = Viewer();
  EXPECT_EQ(viewer.Count({{"run", "all"}}), 120'000);
  stalled.reset();
  EXPECT_TRUE(Eventually([&] { return viewer.Status().viewers == 1; }));
}

}  // namespace
}  // namespace shaderlog::daemon
