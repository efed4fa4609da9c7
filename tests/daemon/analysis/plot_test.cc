// Checks plots of random fragments against a plain depth buffer.
#include <bit>
#include <map>

#include "daemon/analysis/analysis.h"
#include "proto/convert.h"
#include "tests/daemon/analysis/model.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

class Fragments : public StoreTest {
 protected:
  static constexpr SiteId kSite{6};
  static constexpr uint64_t kDrawsInFrame = 3;
  static constexpr uint32_t kSide = 16;

  // Each draw is a submit of its own.
  static Command DrawAt(uint64_t dispatch) {
    Command command = SampleCommand(dispatch);
    command.origin.frame = dispatch / kDrawsInFrame;
    return command;
  }

  static Record FragmentOf(uint64_t dispatch, uint64_t pixel, uint32_t value, float depth = 0,
                           uint32_t primitive = 0) {
    return {{DrawAt(dispatch).origin, Stage::kFragment},
            pixel,
            kSite,
            {value, std::bit_cast<uint32_t>(depth), primitive}};
  }

  static void Define(TestAgent& agent) {
    const std::vector<ArgumentType> types(1);
    agent.Send(DefinitionList{.sites = {{.id = kSite,
                                         .shader = kFragmentShader,
                                         .format = {"n=%u", types},
                                         .fragment = {.depth = true, .primitive = true}}}});
  }

  // Sends three frames that cover every pixel, with many ties. A fragment's value is its index.
  std::vector<Record> SendScene() {
    RandomRecords random(5);
    LocalAgent agent = Agent();
    Define(agent);
    std::vector<Record> records;
    for (uint64_t dispatch = 0; dispatch < 3 * kDrawsInFrame; ++dispatch) {
      const size_t first = records.size();
      for (uint32_t i = 0; i < 3 * kSide * kSide; ++i) {
        if (i >= kSide * kSide && random.Below(2) == 0) continue;
        records.push_back(
            FragmentOf(dispatch, PairKey(i % kSide, i / kSide % kSide), static_cast<uint32_t>(records.size()),
                       static_cast<float>(random.Below(4)) / 4, static_cast<uint32_t>(random.Below(2))));
      }
      agent.Send(ToBatch(std::span(records).subspan(first)));
    }
    agent.Finish();
    return records;
  }

  // Returns the value that shows, by frame and pixel.
  static std::map<uint64_t, std::map<uint64_t, double>> Render(std::vector<Record> records, Pooling pooling) {
    std::ranges::stable_sort(records, {}, [](const Record& record) {
      return std::pair(record.header.origin.dispatch, record.words[2]);
    });
    std::map<uint64_t, std::map<uint64_t, double>> values, depths;
    for (const Record& record : records) {
      const uint64_t frame = *record.header.origin.frame;
      const auto depth = std::bit_cast<float>(record.words[1]);
      double& stored = depths[frame].try_emplace(record.invocation, depth).first->second;
      if (pooling == Pooling::kNearest && depth > stored) continue;
      if (pooling == Pooling::kNearestReversed && depth < stored) continue;
      stored = depth;
      values[frame][record.invocation] = record.words[0];
    }
    return values;
  }
};

TEST_F(Fragments, ThoseThatShowAreTheOnesThatADepthBufferKeepsHoweverFewFitInMemory) {
  const std::vector<Record> records = SendScene();
  AnswerSink sink;
  QueryContext context(*store, workers, sink);
  const Criteria everything({}, {}, DefaultRuns::kAll);
  RunScan scan(context, everything, store->runs().Find(RunId{1}));
  const std::array channels{Expression::Parse("n")};
  for (const Pooling pooling : {Pooling::kNearest, Pooling::kNearestReversed, Pooling::kLast}) {
    auto frames = Render(records, pooling);
    // A cell is the mean of 2 by 2 pixels.
    std::vector<double> cells(kSide * kSide / 4);
    for (const auto& [pixel, value] : frames[2])
      cells[(pixel >> 33) * kSide / 2 + pixel % kSide / 2] += value / 4;

    for (const size_t budget : {size_t{16} << 10, size_t{16} << 20}) {
      SCOPED_TRACE(fmt::format("{} in {} bytes", kPoolingNames[pooling], budget));
      PlotQuestion question{"n", pooling, kSide / 2, kSide / 2};
      question.composes_draws = true;
      const HeatMap map = MakeHeatMaps(scan, question, channels, budget).at(0);
      EXPECT_EQ(map.draws, kDrawsInFrame);
      EXPECT_THAT(map.values, testing::Pointwise(testing::DoubleNear(1e-6), cells));

      question.over = Domain::kFrame;
      const TimeSeries series = MakeTimeSeries(scan, question, channels, budget).at(0);
      ASSERT_EQ(series.buckets.size(), frames.size());
      for (const auto& [frame, pixels] : frames) {
        double sum = 0;
        for (const auto& [pixel, value] : pixels) sum += value;
        EXPECT_EQ(series.buckets[frame].records, kSide * kSide);
        EXPECT_NEAR(series.buckets[frame].mean, sum / (kSide * kSide), 1e-6);
      }
    }
  }
}

TEST_F(Fragments, ManyFramesShareABucket) {
  LocalAgent agent = Agent();
  Define(agent);
  std::vector<Record> records;
  for (const uint32_t frame : {40, 5, 6, 7, 8, 21})
    records.push_back(FragmentOf(frame * kDrawsInFrame, 0, frame));
  records.push_back(FragmentOf(0, 0, 99));
  records.back().header.origin = {};
  agent.Send(ToBatch(records));
  agent.Finish();
  const auto answer = Viewer().Ask(Question{{}, PlotQuestion{"n", Pooling::kMean, 6, 1, Domain::kFrame}});
  EXPECT_THAT(
      Only<TimeSeries>(answer.results),
      ElementsAre(TimeSeries{
          5,
          40,
          8,
          {{3, 0, 0, 5, 7, 6}, {1, 0, 0, 8, 8, 8}, {1, 0, 0, 21, 21, 21}, {}, {}, {1, 0, 0, 40, 40, 40}}}));
  EXPECT_THAT(answer.notices, ElementsAre(IsNotice("scope", "don't know their frame")));
}

TEST_F(Fragments, AFrameIsUnfinishedUntilItHasEndedAndAllItsSubmitsHave) {
  LocalAgent agent = Agent();
  Define(agent);
  for (uint64_t dispatch = 0; dispatch < 8; ++dispatch) {
    agent.Send(std::vector{DrawAt(dispatch)});
    if (dispatch != 5) agent.Send(ToBatch(std::vector{FragmentOf(dispatch, 0, 1)}));
  }
  const auto ask = [&](bool skips_unfinished) {
    agent.Sync();
    return Viewer().Ask(
        Question{{}, PlotQuestion{.composes_draws = true, .skips_unfinished = skips_unfinished}});
  };
  const auto frame_shown = [&] { return Only<HeatMap>(ask(true).results).at(0).frame; };
  agent.Send(RunCounters{.dispatches = 8, .submits = 8, .frames = 2, .unfinished_submits = {5}});
  EXPECT_EQ(frame_shown(), 0);
  agent.Send(RunCounters{.dispatches = 8, .submits = 8, .frames = 2});
  EXPECT_EQ(frame_shown(), 1);
  EXPECT_THAT(ask(false).notices, ElementsAre(IsNotice("timing", "frame 2 is still being drawn")));
  agent.Finish({.dispatches = 8, .submits = 8, .frames = 2});
  EXPECT_EQ(Only<HeatMap>(Ask(Viewer(), {{}, PlotQuestion{.composes_draws = true, .skips_unfinished = true}}))
                .at(0)
                .frame,
            2);
}

// This is what lets a daemon, a server or a CLI of the first release read the records.
TEST_F(Fragments, APeerThatDoesNotKnowTheFieldsTakesThemForArguments) {
  const std::vector<ArgumentType> types(1);
  const Site site{.id = kSite, .format = {"n=%u", types}, .fragment = {.depth = true, .primitive = true}};
  pb::Definitions message = MessageOf(DefinitionList{.sites = {site}}).definitions();
  message.mutable_sites(0)->clear_has_depth();
  message.mutable_sites(0)->clear_has_primitive();
  std::string text;
  FromProto(message).sites.at(0).format.AppendMessage(text, FragmentOf(0, 0, 7, 0.5, 3).words);
  EXPECT_EQ(text, "n=7 0.5 3");
}

}  // namespace
}  // namespace shaderlog::daemon
