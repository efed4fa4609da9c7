// The daemon's end of proto/messages.h.
#include "proto/messages.h"

#include <set>

#include "proto/revision.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

std::vector<pb::Reply> MessagesOf(Reply reply) {
  std::vector<pb::Reply> messages;
  EncodeReply(std::move(reply), [&](const pb::Reply& message) { messages.push_back(message); });
  return messages;
}

TEST(Messages, EveryRequestDecodesToWhatWasEncoded) {
  const Terms terms{{"thread", "7"}, {"grep", "x"}};
  const std::vector<Request> requests{
      QueryRequest{terms, Order::kThread, 0, true},
      QueryRequest{},
      TailRequest{terms, 5, std::nullopt, "launch", true},
      TailRequest{.after = 0},
      TailControl::kSkip,
      TailControl::kFinish,
      TailControl::kSkipKeeping,
      ListRequest{ListRequest::kRuns, terms},
      ListRequest{ListRequest::kDispatches, terms},
      ListRequest{ListRequest::kDefinitions, terms},
      DeleteRequest{terms},
      FilterChangeRequest{{{"run", "1"}}, {.filter = terms}},
      SettleRequest{"launch"},
      SettleRequest{"launch", LaunchEnd{7, 2, 1000}},
      Question{terms, StatsQuestion{Grouping::kStage}},
      ExportRequest{terms, true},
      ModuleRequest{UINT64_MAX},
      ImportRequest{-1},
      RelayRequest{Route{"host:1", "token", "trusted"}, "retry", "forget", "launch", "withhold", "send"},
      RelayRequest{},
      StatusRequest{},
      StopRequest{}};
  std::set<size_t> kinds;
  for (const Request& request : requests) {
    pb::Request sent, again;
    EncodeRequest(request, sent);
    EncodeRequest(DecodeRequest(sent), again);
    EXPECT_EQ(again.SerializeAsString(), sent.SerializeAsString()) << "kind " << request.index();
    kinds.insert(request.index());
  }
  EXPECT_EQ(kinds.size(), std::variant_size_v<Request>);
}

TEST(Messages, WhatTheFirstReleaseLacksNeedsALaterRevision) {
  const std::vector<FilterTerm> last{{"frame", "1, last"}};
  const std::vector<Request> newer{QueryRequest{last},
                                   TailRequest{{{"every", "2"}}},
                                   FilterChangeRequest{{}, {.filter = {{"frame", "next"}}}},
                                   Question{last, MissingQuestion{}},
                                   Question{{}, FramesQuestion{}},
                                   Question{{}, StatsQuestion{Grouping::kFrame}},
                                   Question{{}, DiffQuestion{.frames = {"1", "2"}}}};
  for (const Request& request : newer) EXPECT_EQ(RevisionFor(request).number, 1U) << request.index();
  EXPECT_EQ(RevisionFor(QueryRequest{{{"every", "2"}, {"workgroup", "last"}}}).number, 5U);
  const std::vector<Request> older{QueryRequest{{{"frame", "1..2"}, {"dispatch", "last"}}}, StopRequest{},
                                   Question{{}, StatsQuestion{}}, Question{{}, DiffQuestion{}}};
  for (const Request& request : older) EXPECT_EQ(RevisionFor(request).number, 0U) << request.index();
}

TEST(Messages, UnknownOrdersAndControlsAreRefused) {
  pb::Request message;
  message.mutable_query()->set_order(static_cast<pb::Query::Order>(Order::kPosition));
  EXPECT_THROW(DecodeRequest(message), UsageError);
  message.set_tail_control(static_cast<pb::TailControl>(pb::TailControl_ARRAYSIZE));
  EXPECT_THAT([&] { DecodeRequest(message); }, FailsWith("only SKIP or FINISH"));
}

TEST(Messages, EachNumberOfAStatusHasItsOwnField) {
  const pb::Status status =
      MessagesOf(DaemonStatus{1, "software", "socket", "data", 2, 3, 4, 5, 6, 7, 8, "listen", "config", 9})
          .at(0)
          .status();
  EXPECT_THAT((std::array<uint64_t, 9>{status.pid(), status.started(), status.agents(), status.viewers(),
                                       status.runs(), status.records(), status.store_bytes(),
                                       status.max_bytes(), status.relays()}),
              ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9));
  const pb::RelayStatus relay =
      MessagesOf(RelayStatus{"host:1", RelayState::kDown, "why", 1, 2, 3, 4, {{RunId{5}, 6}}}).at(0).relay();
  EXPECT_THAT((std::array{relay.runs(), relay.records(), relay.ended_runs(), relay.receipts(),
                          relay.local_ids(0), relay.server_ids(0)}),
              ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Messages, ManyDispatchesAreSplitWithTheirCounts) {
  EXPECT_THAT(MessagesOf(Dispatches{}), IsEmpty());
  Dispatches dispatches{.run = RunId{3}};
  for (uint64_t dispatch = 0; dispatch < kMaxBatchRows + 5; ++dispatch) {
    dispatches.commands.push_back(SampleCommand(dispatch));
    dispatches.records.push_back(2 * dispatch);
  }
  const std::vector<pb::Reply> messages = MessagesOf(dispatches);
  ASSERT_EQ(messages.size(), 2);
  EXPECT_EQ(messages[0].dispatches().records_size(), kMaxBatchRows);
  const pb::Dispatches& rest = messages[1].dispatches();
  EXPECT_EQ(rest.run(), 3);
  EXPECT_EQ(DecodeCommands(rest.commands()).at(0), SampleCommand(kMaxBatchRows));
  ASSERT_EQ(rest.records_size(), 5);
  EXPECT_EQ(rest.records(0), 2 * kMaxBatchRows);
}

}  // namespace
}  // namespace shaderlog::daemon
