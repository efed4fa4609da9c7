#include <bit>
#include <cmath>

#include "daemon/analysis/site_pairing.h"
#include "daemon/analysis/trace.h"
#include "tests/daemon/analysis/model.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

using Counts = std::array<uint64_t, 3>;

class Diff : public StoreTest {
 protected:
  // Sends two more runs, and compares them.
  std::vector<AnalysisResult> Compare(const std::vector<Record>& a, const std::vector<Record>& b,
                                      const RunCounters& counters_of_b = {}) {
    random.Send(Agent(std::to_string(runs + 1)), a);
    random.Send(Agent(std::to_string(runs + 2)), b, counters_of_b);
    runs += 2;
    return Ask(Viewer(), {{{"run", "all"}}, DiffQuestion{{RunId{runs - 1}, RunId{runs}}}});
  }

  Counts Differences(const std::vector<Record>& a, const std::vector<Record>& b) {
    return Only<Comparison>(Compare(a, b)).at(0).differing_invocations;
  }

  RandomRecords random{7};
  uint64_t runs = 0;
};

TEST_F(Diff, FindsRunsTheSameHoweverTheyWereScheduled) {
  const std::vector<Record> records = random.MakeRun();
  const std::vector<AnalysisResult> results = Compare(records, records);
  ASSERT_EQ(results.size(), 1U);
  EXPECT_EQ(Only<Comparison>(results).at(0).dispatches, RandomRecords::kDispatches);
  EXPECT_EQ(Only<Comparison>(results).at(0).differing_invocations, Counts{});
}

TEST_F(Diff, PinpointsEachKindOfPlantedChange) {
  const std::vector<Record> records = random.MakeRun();
  const auto same_thread = [&](size_t i, size_t j) {
    return records[i].header == records[j].header && records[i].invocation == records[j].invocation;
  };
  for (uint64_t round = 0; round < 6; ++round) {
    size_t at = 10 + random.Below(records.size() / 2);
    while (records[at].site != kFloodSite || same_thread(at, at + 1)) ++at;
    uint64_t index = 0;
    while (same_thread(at, at - index - 1)) ++index;

    const Difference difference = kDifferenceNames.FromNumber(round % 3);
    std::vector<Record> changed = records;
    if (difference == Difference::kValue) changed[at].words[2] ^= 1;
    if (difference == Difference::kBranch)
      changed[at] = {records[at].header, records[at].invocation, kBareSite};
    if (difference == Difference::kMissing) changed.erase(changed.begin() + static_cast<ptrdiff_t>(at));
    const std::vector<AnalysisResult> results =
        round < 3 ? Compare(records, changed) : Compare(changed, records);

    const Divergence first = Only<Divergence>(results).at(0);
    EXPECT_EQ(std::tuple(first.invocation.dispatch, first.invocation.key, first.index, first.difference),
              std::tuple(records[at].header.origin.dispatch, records[at].invocation, index, difference));
    EXPECT_EQ(first.records[round < 3 ? 0 : 1].at(first.context).words, records[at].words);
    EXPECT_EQ(first.components, difference == Difference::kValue ? std::vector{2U} : std::vector<uint32_t>());
    Counts expected{};
    expected[round % 3] = 1;
    EXPECT_EQ(Only<Comparison>(results).at(0).differing_invocations, expected);
  }
}

TEST_F(Diff, FollowsOneInvocationThroughMoreRecordsThanItHolds) {
  const SectionHeader header{SampleCommand(0).origin, Stage::kCompute, RandomRecords::kGrid};
  const std::vector<Record> records(2 * TraceReader::kMaxSteps + 50, {header, 5, kErrorSite, {1}});
  std::vector<Record> changed = records;
  changed[TraceReader::kMaxSteps + 9].words = changed.back().words = {2};
  const std::vector<AnalysisResult> results = Compare(records, changed);
  EXPECT_EQ(Only<Divergence>(results).at(0).index, TraceReader::kMaxSteps + 9);
  EXPECT_EQ(Only<Comparison>(results).at(0).differing_invocations, (Counts{1, 0, 0}));
}

TEST_F(Diff, AllowsForWhatADriverMayDoInADraw) {
  const auto logged = [](Stage stage, SiteId site, std::initializer_list<uint32_t> values) {
    std::vector<Record> records;
    for (const uint32_t value : values)
      records.push_back({{SampleCommand(0).origin, stage}, 5, site, {value}});
    return records;
  };
  const auto vertex = [&](std::initializer_list<uint32_t> values) {
    return logged(Stage::kVertex, kVertexSite, values);
  };
  const auto pixel = [&](std::initializer_list<uint32_t> values) {
    return logged(Stage::kFragment, kFragmentSite, values);
  };
  EXPECT_EQ(Differences(vertex({1, 2}), vertex({1, 2, 1, 2})), Counts{});
  EXPECT_EQ(Differences(vertex({1, 2}), vertex({1, 3, 1, 3})), (Counts{1, 0, 0}));
  EXPECT_EQ(Differences(pixel({1, 2}), pixel({2, 1})), Counts{});
  EXPECT_EQ(Differences(pixel({1, 2}), pixel({1, 2, 2})), (Counts{0, 0, 1}));
  EXPECT_EQ(
      Differences(logged(Stage::kCompute, kErrorSite, {1, 2}), logged(Stage::kCompute, kErrorSite, {2, 1})),
      (Counts{1, 0, 0}));
}

TEST_F(Diff, UnfinishedWorkIsACaveatOnlyWithinTheRange) {
  const std::vector<Record> records = random.MakeRun();
  const RunCounters hung{.dispatches = 12, .submits = 12, .unfinished_submits = {11}};
  EXPECT_THAT(Only<Caveat>(Compare(records, records, hung)).at(0).text, HasSubstr("run 2: it was cut short"));
  const Question early{{{"run", "all"}, {"dispatch", "..10"}}, DiffQuestion{{RunId{1}, RunId{2}}}};
  EXPECT_TRUE(Only<Caveat>(Ask(Viewer(), early)).empty());
}

TEST_F(Diff, ADamagedBlockIsACaveat) {
  RunProgram("a", 1, 20000);
  RunProgram("b", 1, 20000);
  const std::string segment = FilesUnder(data, ".segment").back();
  Overwrite(segment, Contents(segment).size() / 2, "damage");
  const auto caveats = Only<Caveat>(Ask(Viewer(), {{{"run", "all"}}, DiffQuestion{{RunId{1}, RunId{2}}}}));
  EXPECT_THAT(caveats.at(0).text, HasSubstr("damaged"));
}

bool AreSame(uint8_t bits, float a, float b, Tolerance tolerance) {
  const Site site{.format = {"%f", std::vector{ArgumentType{ScalarKind::kFloat, bits}}}};
  const std::array words{std::bit_cast<uint32_t>(a), std::bit_cast<uint32_t>(b)};
  return DifferingComponents({&site, 1, {&words[0], 1}}, {&site, 1, {&words[1], 1}}, tolerance).empty();
}

TEST(Tolerances, AreInclusiveAndCountInTheValuesOwnType) {
  EXPECT_TRUE(AreSame(32, NAN, -NAN, {}));
  EXPECT_TRUE(AreSame(32, 0.0F, -0.0F, {}));
  EXPECT_FALSE(AreSame(32, 1, 1 + 0x1p-23F, {}));
  EXPECT_TRUE(AreSame(32, 1, 1 + 0x1p-22F, {.ulps = 2}));
  EXPECT_FALSE(AreSame(32, 1, 1 + 0x1p-22F, {.ulps = 1}));
  EXPECT_TRUE(AreSame(32, -0x1p-149F, 0x1p-149F, {.ulps = 2}));
  EXPECT_FALSE(AreSame(32, -1, 1, {.ulps = 1000}));
  EXPECT_TRUE(AreSame(16, 1, 1 + 0x1p-10F, {.ulps = 1}));
  EXPECT_FALSE(AreSame(16, 1, 1 + 0x1p-9F, {.ulps = 1}));
  EXPECT_TRUE(AreSame(16, 0x1p-14F, 0x1p-14F - 0x1p-24F, {.ulps = 1}));
  EXPECT_TRUE(AreSame(32, 1, 1.5F, {.absolute = 0.5}));
  EXPECT_FALSE(AreSame(32, 1, 1.5F, {.absolute = 0.49}));
  EXPECT_FALSE(AreSame(32, 1, NAN, {1e30, ~0ULL}));
  EXPECT_FALSE(AreSame(32, 0x1.FFFFFEp127F, INFINITY, {.ulps = 1}));
}

// For each site of `b`, the index of its partner in `a`, or -1.
using Printfs = std::vector<std::pair<std::string, SourceLine>>;
std::vector<int> Partners(const Printfs& a, const Printfs& b) {
  const auto define = [](const Printfs& printfs) {
    Definitions definitions;
    definitions.Add({{{.id = ShaderId{1}, .hash = 1}}});
    for (const auto& [format, source] : printfs) {
      const SiteId id{static_cast<uint32_t>(definitions.sites().size() + 1)};
      definitions.Add({{}, {{.id = id, .shader = ShaderId{1}, .source = source, .format = {format, {}}}}});
    }
    return definitions;
  };
  const auto numbers = PairSites(define(a), define(b));
  std::vector<int> partners;
  for (const uint32_t number : numbers[1]) {
    const auto found = std::ranges::find(numbers[0], number);
    partners.push_back(found == numbers[0].end() ? -1 : static_cast<int>(found - numbers[0].begin()));
  }
  return partners;
}

TEST(SitePairing, SurvivesARecompile) {
  const Printfs before{{"x", {"/home/a.comp", 10}}, {"x", {"/home/a.comp", 20}}, {"y", {"/home/a.comp", 30}}};
  EXPECT_THAT(Partners(before, {{"y", {"a.comp", 40}}, {"x", {"a.comp", 30}}, {"x", {"a.comp", 20}}}),
              ElementsAre(2, 1, 0));
  EXPECT_THAT(Partners(before, {{"x", {"C:\\a.comp", 20}}, {"z", {"a.comp", 30}}}), ElementsAre(1, -1));
  EXPECT_THAT(Partners(before, {{"y", {}}}), ElementsAre(2));
}

TEST(SitePairing, GoesByOrderWithoutDebugInformation) {
  const Printfs bare{{"x", {}}, {"y", {}}, {"x", {}}};
  EXPECT_THAT(Partners(bare, bare), ElementsAre(0, 1, 2));
  EXPECT_THAT(Partners(bare, {{"x", {}}, {"x", {}}, {"x", {}}, {"y", {}}}), ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(Partners(bare, {{"x", {"a.comp", 20}}, {"x", {"a.comp", 10}}}), ElementsAre(0, 0));
}

}  // namespace
}  // namespace shaderlog::daemon
