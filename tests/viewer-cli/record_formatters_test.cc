#include <gmock/gmock.h>

#include <bit>

#include "tests/viewer-cli/captured_output.h"
#include "viewer-cli/render/record_printer.h"

namespace shaderlog::cli {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

constexpr RunId kRun{3};
constexpr Grid kGrid{{3, 2, 2}, {4, 2, 2}};

// Builds one run's definitions and records, and prints them.
class RecordFormatters : public testing::Test {
 protected:
  // Defines a site in a shader of its own.
  void Define(Stage stage, std::string format, const std::vector<ArgumentType>& types = {},
              SourceLine source = {"a.comp", 11}, ExtraIds extra_ids = {}) {
    const auto number = static_cast<uint32_t>(list_.sites.size() + 1);
    list_.shaders.push_back({ShaderId{number}, 0xABC, stage, "main"});
    const Level level = LevelOfMessage(format);
    list_.sites.push_back({SiteId{number}, ShaderId{number}, 0, level, std::move(source), extra_ids,
                           PrintfFormat(std::move(format), types)});
  }

  // Adds a record of the site defined last.
  void Log(uint64_t invocation, const std::vector<uint32_t>& words = {}) {
    const Stage stage = list_.shaders.back().stage;
    builder_.BeginSection({origin_, InvokingStage(stage), IsKeyedByThread(stage) ? grid_ : Grid{}});
    builder_.Append(list_.sites.back().id, static_cast<uint32_t>(words.size()), {&invocation, 1},
                    words.data());
  }

  std::string Print(const RecordStyle& style, std::initializer_list<RunId> runs = {kRun}) {
    CapturedOutput captured;
    RecordPrinter printer(captured.output(), style);
    printer.UseStore(0xF00D);
    const Batch batch = BatchBuilder(builder_).Take();
    for (const RunId run : runs) {
      printer.Print(shaderlog::Run{.id = run, .counters = {.dispatches = dispatches_}});
      printer.Print(RunDefinitions{run, list_});
      printer.Print(Records{run, batch, std::vector<uint64_t>(batch.size(), 42)});
    }
    return captured.Text();
  }

  Origin origin_{.dispatch = 5, .submit = 2, .frame = 1, .time = 1'767'323'045'678'901};
  Grid grid_ = kGrid;
  uint64_t dispatches_ = 6;

 private:
  DefinitionList list_;
  BatchBuilder builder_;
};

TEST_F(RecordFormatters, TextSettlesItsWidthsFromTheCountersTheGridAndTheSites) {
  dispatches_ = 100;
  Define(Stage::kCompute, "unused", {}, {"longer.comp", 100});
  Define(Stage::kCompute, "value %u\n", {{}});
  Log(7, {1});
  Log(191, {2});
  EXPECT_EQ(Print({}),
            "dispatch 5   thread 7    wg 1,0,0  a.comp:11        value 1\n"
            "dispatch 5   thread 191  wg 2,1,1  a.comp:11        value 2\n");
}

TEST_F(RecordFormatters, TextIsRightForNeighbouringThreadsInAnyOrder) {
  Define(Stage::kCompute, "hi");
  std::string expected;
  for (const uint64_t thread : {8, 9, 10, 10, 9, 11, 12, 15, 16}) {
    Log(thread);
    expected += fmt::format("dispatch 5  thread {:<3}  wg {},0,0  a.comp:11  hi\n", thread, thread % 12 / 4);
  }
  EXPECT_EQ(Print({}), expected);
}

TEST_F(RecordFormatters, TextNamesEachStagesOwnIds) {
  const auto log = [&](Stage stage, uint64_t key, ExtraIds extra = {},
                       const std::vector<uint32_t>& words = {}) {
    Define(stage, "hi", {}, {"a", 1}, extra);
    Log(key, words);
  };
  log(Stage::kTessEval, PairKey(0, 4), {.tess_coord = true}, {std::bit_cast<uint32_t>(0.5F), 0, 0});
  log(Stage::kVertex, PairKey(2, 1));
  log(Stage::kGeometry, PairKey(1, 4));
  log(Stage::kFragment, PairKey(3, 4), {.view = true, .sample = true}, {1, 2});
  grid_ = {{4, 4, 1}, {1, 1, 1}};
  log(Stage::kMiss, 6);
  origin_.dispatch.reset();
  log(Stage::kHost, kNoInvocation);
  EXPECT_EQ(Print({}),
            "dispatch 5  primitive 4 at 0.5,0,0           a:1  hi\n"
            "dispatch 5  vertex 2 instance 1              a:1  hi\n"
            "dispatch 5  primitive 4 invocation 1         a:1  hi\n"
            "dispatch 5  pixel 3,4 view 1 sample 2        a:1  hi\n"
            "dispatch 5  thread 6   global 2,1,0          a:1  hi\n"
            "dispatch ?  -                                a:1  hi\n");
}

TEST_F(RecordFormatters, TextHoldsTheLargestIds) {
  origin_.dispatch = kNoInvocation;
  grid_ = {{~0U, ~0U, ~0U}, {1, 1, 1}};
  Define(Stage::kCompute, "hi");
  Log(kNoInvocation - 1);
  EXPECT_THAT(Print({}),
              StartsWith("dispatch 18446744073709551615  thread 18446744073709551614  wg 4294967294,1,1"));
}

TEST_F(RecordFormatters, TextForATerminalHasFramesAndPipelines) {
  Define(Stage::kCompute, "hi", {}, {});
  Log(100);
  origin_.frame.reset();
  origin_.context = std::make_shared<Context>(Context{.pipeline = "a\nb"});
  Log(100);
  EXPECT_EQ(Print({.for_terminal = true}),
            "frame 1  dispatch 5        thread 100  wg 1,0,1  site 1  hi\n"
            "frame ?  dispatch 5  a\\nb  thread 100  wg 1,0,1  site 1  hi\n");
}

TEST_F(RecordFormatters, TextNamesRunsOnceThereAreTwo) {
  Define(Stage::kCompute, "hi", {}, {});
  Log(100);
  const std::string line = "dispatch 5  thread 100  wg 1,0,1  site 1  hi\n";
  EXPECT_EQ(Print({.run_column = RunColumn::kAlways}), "run 3  " + line);
  EXPECT_EQ(Print({.run_column = RunColumn::kFromSecondRun}, {kRun, RunId{4}, kRun}),
            line + "run 4  " + line + "run 3  " + line);
}

TEST_F(RecordFormatters, MessagesAreOneInertLineEach) {
  Define(Stage::kCompute, "\n\nfirst\n  second %c[2J\xff\r\n", {{}}, {"\x1b.comp", 1});
  Log(0, {0x1b});
  EXPECT_EQ(Print({RecordFormat::kMessage}), "first\\n  second \\x1b[2J\\xff\n");
  EXPECT_THAT(Print({}), EndsWith("  \\x1b.comp:1  first\\n  second \\x1b[2J\\xff\n"));
}

TEST_F(RecordFormatters, ColourFollowsTheLevel) {
  for (const char* format : {"plain", "warn: a", "error: b"}) {
    Define(Stage::kCompute, format);
    Log(0);
  }
  EXPECT_EQ(Print({.format = RecordFormat::kMessage, .colour = true}),
            "plain\n\033[33mwarn: a\033[0m\n\033[31merror: b\033[0m\n");
}

TEST_F(RecordFormatters, JsonAndCsvHaveEveryField) {
  origin_.context = std::make_shared<Context>(Context{"blur", {}, {"frame", "pass \"1\""}});
  Define(Stage::kCompute, "weight=%f, %u\n", {{ScalarKind::kFloat}, {}});
  Log(37, {std::bit_cast<uint32_t>(0.5F), 9});
  EXPECT_EQ(Print({RecordFormat::kJson}),
            R"({"cursor":"000000000000f00d-42","run":3,"time":"2026-01-02T03:04:05.678901Z","frame":1,)"
            R"("submit":2,"dispatch":5,"stage":"compute","entry":"main","shader":"0000000000000abc",)"
            R"("pipeline":"blur","labels":["frame","pass \"1\""],"thread":37,"global":[1,3,0],)"
            R"("workgroup":[0,1,0],"local":[1,1,0],"level":"info","site":1,"file":"a.comp","line":11,)"
            R"("message":"weight=0.500000, 9\n","args":[0.5,9]})"
            "\n");
  EXPECT_THAT(
      Print({RecordFormat::kCsv}),
      EndsWith(",args\r\n"
               "000000000000f00d-42,3,2026-01-02T03:04:05.678901Z,1,2,5,compute,main,0000000000000abc,blur,"
               R"("[""frame"",""pass \""1\""""]",37,1,3,0,0,1,0,1,1,0,,,,,,,,,,,,,,,info,1,a.comp,11,)"
               "\"weight=0.500000, 9\n\",\"[0.5,9]\"\r\n"));
}

TEST_F(RecordFormatters, JsonLeavesOutWhatIsUnknownAndKeepsExtraIdsOutOfTheArguments) {
  origin_.dispatch.reset();
  Define(Stage::kFragment, "%u", {{}}, {}, {.sample = true});
  Log(PairKey(3, 4), {2, 9});
  EXPECT_THAT(Print({RecordFormat::kJson}),
              EndsWith(R"("submit":2,"stage":"fragment","entry":"main","shader":"0000000000000abc",)"
                       R"("pixel":[3,4],"sample":2,"level":"info","site":1,"message":"9","args":[9]})"
                       "\n"));
}

TEST_F(RecordFormatters, CsvTextIsNeverAFormula) {
  for (const char* format : {"=1+1", "+1", "-1", "@A1", "\t=1", " \n=1", "\r=1", "a=1"}) {
    Define(Stage::kCompute, format, {}, {"=file", 1});
    Log(0);
  }
  const std::string csv = Print({RecordFormat::kCsv});
  for (const std::string cell :
       {"\"'=1+1\"", "\"'+1\"", "\"'-1\"", "\"'@A1\"", "\"'\t=1\"", "\"' \n=1\"", "\"\\r=1\"", "a=1"}) {
    EXPECT_THAT(csv, HasSubstr(",\"'=file\",1," + cell + ",[]\r\n"));
  }
}

TEST_F(RecordFormatters, RecordsThatDoNotFitTheirSiteAreRefused) {
  Define(Stage::kCompute, "%u %u", {{}, {}});
  Log(0, {1});
  EXPECT_THROW(Print({}), Error);
}

}  // namespace
}  // namespace shaderlog::cli
