#include <map>
#include <set>

#include "tests/daemon/analysis/model.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

class Frames : public StoreTest {
 protected:
  // A frame has 3 submits of 2 dispatches.
  static Command CommandAt(uint64_t dispatch) {
    Command command = SampleCommand(dispatch);
    command.origin.submit = dispatch / 2;
    command.origin.frame = dispatch / 6;
    return command;
  }

  static Record RecordOf(const Origin& origin, uint64_t thread, uint32_t value = 0) {
    return {{origin, Stage::kCompute, {{1024, 1, 1}, {64, 1, 1}}}, thread, kErrorSite, {value}};
  }

  static void Submit(TestAgent& agent, uint64_t first, uint64_t end) {
    std::vector<Command> commands;
    for (uint64_t dispatch = first; dispatch < end; ++dispatch) commands.push_back(CommandAt(dispatch));
    agent.Send(commands);
  }

  // Sends a batch that is large enough to be a block of its own. Its last record has no origin if `mixed`.
  static void SendBlock(TestAgent& agent, uint64_t dispatch, bool mixed = false) {
    std::vector<Record> records;
    for (uint64_t thread = 0; thread < kMaxBatchRows; ++thread)
      records.push_back(RecordOf(CommandAt(dispatch).origin, thread));
    if (mixed) records.back().header.origin = {};
    agent.Send(ToBatch(records));
    agent.Sync();
  }

  std::set<uint64_t> FramesOf(const Terms& terms) {
    std::set<uint64_t> frames;
    for (const FrameSummary& summary : Only<FrameSummary>(Ask(Viewer(), {terms, FramesQuestion{}})))
      EXPECT_TRUE(frames.insert(summary.frame).second);
    return frames;
  }
};

TEST_F(Frames, TheLastIsTheHighestThatLoggedWhereverItIsStored) {
  const Terms last{{"frame", "last"}};
  LocalAgent agent = Agent();
  Submit(agent, 0, 60);
  agent.Sync();
  EXPECT_THAT(FramesOf(last), IsEmpty());
  SendBlock(agent, 13);
  SendBlock(agent, 7);
  EXPECT_THAT(FramesOf(last), ElementsAre(2));
  SendBlock(agent, 1, /*mixed=*/true);
  EXPECT_THAT(FramesOf(last), ElementsAre(2));
  SendBlock(agent, 19, /*mixed=*/true);
  EXPECT_THAT(FramesOf(last), ElementsAre(3));
  agent.Send(ToBatch(std::vector{RecordOf(CommandAt(31).origin, 0)}));  // It stays in the journal.
  agent.Sync();
  EXPECT_THAT(FramesOf({{"frame", "0,last"}}), ElementsAre(0, 5));
  EXPECT_EQ(Viewer().Count(last), 1U);
}

TEST_F(Frames, EachIsCountedOnceHoweverItsRecordsArrive) {
  constexpr uint64_t kFrames = 8;
  RandomRecords random(3);
  LocalAgent agent = Agent();
  std::map<uint64_t, uint64_t> expected;
  for (uint64_t end = 4; end <= 6 * kFrames; end += 4) {
    Submit(agent, end - 4, end);
    const uint64_t dispatch = random.Below(end);
    SendBlock(agent, dispatch);
    expected[dispatch / 6] += kMaxBatchRows;
  }
  agent.Finish({.submits = 3 * kFrames, .frames = kFrames, .unfinished_submits = {7}});

  const auto frames = Only<FrameSummary>(Ask(Viewer(), {{}, FramesQuestion{}}));
  ASSERT_EQ(frames.size(), kFrames);
  std::set<uint64_t> logging;
  for (uint64_t i = 0; i < kFrames; ++i) {
    const FrameSummary& frame = frames[i];
    EXPECT_EQ(std::tuple(frame.frame, frame.time, frame.first_submit, frame.submits, frame.first_dispatch,
                         frame.dispatches, frame.records, frame.finished),
              std::tuple(i, CommandAt(6 * i).origin.time, 3 * i, 3U, 6 * i, 6U, expected[i], i != 2));
    if (expected[i] != 0) logging.insert(i);
  }
  EXPECT_LT(logging.size(), kFrames);
  EXPECT_EQ(FramesOf({{"thread", "1"}}), logging);
  EXPECT_THAT(FramesOf({{"every", "3"}}), ElementsAre(0, 3, 6));
}

TEST_F(Frames, ADiffCountsSilentDispatchesAndPairsTheUnknownBySubmit) {
  LocalAgent agent = Agent();
  Submit(agent, 0, 18);
  const auto unknown = [](uint64_t dispatch) {
    Origin origin = CommandAt(dispatch).origin;
    origin.dispatch.reset();
    return RecordOf(origin, 0);
  };
  agent.Send(
      ToBatch(std::vector{RecordOf(CommandAt(1).origin, 5), unknown(4), RecordOf(CommandAt(7).origin, 5),
                          unknown(10), RecordOf(CommandAt(14).origin, 5), unknown(16)}));
  agent.Finish({.submits = 9, .frames = 3});
  const auto compare = [&](const std::string& frame) {
    return Ask(Viewer(), {{}, DiffQuestion{{RunId{1}, RunId{1}}, {}, {"0", frame}}});
  };
  EXPECT_THAT(Only<Divergence>(compare("1")), IsEmpty());
  EXPECT_EQ(Only<Comparison>(compare("1")).at(0).invocations, 2U);
  EXPECT_EQ(Only<Divergence>(compare("last")).at(0).invocation.dispatch, 1U);
  EXPECT_EQ(Only<Comparison>(compare("last")).at(0).differing_dispatches, 2U);
  EXPECT_THAT([&] { compare("3"); }, FailsWith("run 1 has no frame 3"));
  EXPECT_THAT([&] { compare("1..2"); }, FailsWith("isn't one frame"));
}

}  // namespace
}  // namespace shaderlog::daemon
