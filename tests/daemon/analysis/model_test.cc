// Checks random questions on random runs against a plain list of records.
#include "tests/daemon/analysis/model.h"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "daemon/analysis/analysis.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

long double AsNumber(const Number& number) {
  return std::visit([](auto value) { return static_cast<long double>(value); }, number);
}

long double FromBits(uint64_t bits, const Number& like) {
  if (std::holds_alternative<float>(like)) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

Point GroupOf(const Record& record, Grouping by) {
  const uint64_t thread = record.invocation;
  if (by == Grouping::kWorkgroup) return {thread % 12 / 4, thread / 12 % 8 / 2, thread / 96};
  if (by == Grouping::kDispatch) return {*record.header.origin.dispatch};
  return {by == Grouping::kSite ? static_cast<uint64_t>(record.site)
                                : static_cast<uint64_t>(Stage::kCompute)};
}

void ExpectValue(const ValueSummary& summary, const std::vector<Record>& records, size_t index) {
  std::vector<long double> finite;
  ValueSummary expected;
  for (const Record& record : records) {
    const long double value = AsNumber(NumbersOf(record)[index].second);
    if (std::isfinite(value)) {
      finite.push_back(value);
      continue;
    }
    uint64_t& count = std::isnan(value) ? expected.nans : expected.infinities;
    ++count;
    if (!expected.first_nonfinite)
      expected.first_nonfinite = {record.header.origin.dispatch, {}, {}, record.invocation};
  }
  const auto nonfinite = [](const ValueSummary& value) {
    const Invocation first = value.first_nonfinite.value_or(Invocation());
    return std::tuple(value.nans, value.infinities, first.dispatch, first.key);
  };
  EXPECT_EQ(nonfinite(summary), nonfinite(expected));
  if (finite.empty()) return;

  const auto [name, like] = NumbersOf(records.front())[index];
  const auto read = [&, is_signed = name == "delta", sample = like](uint64_t bits) -> long double {
    if (!std::holds_alternative<__int128>(sample)) return FromBits(bits, sample);
    return is_signed ? static_cast<long double>(static_cast<int64_t>(bits)) : bits;
  };
  const auto [min, max] = std::ranges::minmax(finite);
  EXPECT_EQ(read(summary.min), min);
  EXPECT_EQ(read(summary.max), max);
  const long double mean = std::accumulate(finite.begin(), finite.end(), 0.0L) / finite.size();
  EXPECT_LE(std::abs(summary.mean - mean), 1e-12 * std::max(-min, max));
}

void ExpectSummaries(const std::vector<SiteSummary>& summaries, const std::vector<Record>& records,
                     Grouping by) {
  std::map<std::array<uint64_t, 4>, std::vector<Record>> groups;
  for (const Record& record : records) {
    const Point group = GroupOf(record, by);
    groups[{group[2], group[1], group[0], static_cast<uint64_t>(record.site)}].push_back(record);
  }
  ASSERT_EQ(summaries.size(), groups.size());
  auto summary = summaries.begin();
  for (const auto& [key, members] : groups) {
    EXPECT_EQ(summary->group, GroupOf(members.front(), by));
    ASSERT_EQ(summary->site, members.front().site);
    EXPECT_EQ(summary->records, members.size());
    ASSERT_EQ(summary->values.size(), NumbersOf(members.front()).size());
    for (size_t i = 0; i < summary->values.size(); ++i) ExpectValue(summary->values[i], members, i);
    ++summary;
  }
}

class Questions : public StoreTest, public testing::WithParamInterface<uint64_t> {
 protected:
  void SetUp() override { random.Send(Agent(), records); }

  std::vector<Record> Matching(const Condition& condition) const {
    std::vector<Record> matches;
    std::ranges::copy_if(records, std::back_inserter(matches),
                         [&](const Record& record) { return condition.holds(record) == true; });
    return matches;
  }

  RandomRecords random{GetParam()};
  const std::vector<Record> records = random.MakeRun();
};

TEST_P(Questions, WhereAgreesWithTheModel) {
  LocalViewer viewer = Viewer();
  int telling_rounds = 0;
  for (int round = 0; round < 25 && !HasFailure(); ++round) {
    const Condition condition = random.MakeCondition();
    SCOPED_TRACE(condition.text);
    const std::vector<Record> expected = Matching(condition);
    std::vector<Record> found = viewer.Ask(QueryRequest{{{"where", condition.text}}, Order::kThread}).records;
    for (Record& record : found) record.position = 0;
    EXPECT_EQ(found, expected);
    EXPECT_EQ(viewer.Count({{"where", condition.text}}), expected.size());
    telling_rounds += !expected.empty() && expected.size() != records.size() ? 1 : 0;
  }
  EXPECT_GE(telling_rounds, 12);
}

TEST_P(Questions, StatsAgreeWithTheModel) {
  for (const Grouping by : {Grouping::kSite, Grouping::kDispatch, Grouping::kWorkgroup, Grouping::kStage}) {
    const Condition condition = random.MakeCondition();
    SCOPED_TRACE(fmt::format("--by {} --where {}", kGroupingNames[by], condition.text));
    ExpectSummaries(Only<SiteSummary>(Ask(Viewer(), {{}, StatsQuestion{by}})), records, by);
    ExpectSummaries(Only<SiteSummary>(Ask(Viewer(), {{{"where", condition.text}}, StatsQuestion{by}})),
                    Matching(condition), by);
  }
}

TEST_P(Questions, StatsAreTheSameWhenFewGroupsFitInMemory) {
  AnswerSink sink;
  QueryContext context(*store, workers, sink);
  const Criteria everything({}, {}, DefaultRuns::kAll);
  RunScan scan(context, everything, store->runs().Find(RunId{1}));
  for (const Grouping by : {Grouping::kDispatch, Grouping::kWorkgroup}) {
    std::vector<SiteSummary> summaries;
    Summarize(
        scan, by, [&](const SiteSummary& summary) { summaries.push_back(summary); }, 5000);
    ExpectSummaries(summaries, records, by);
  }
}

TEST_P(Questions, MissingAgreesWithTheModel) {
  using Thread = std::pair<uint64_t, uint64_t>;
  for (const bool asks_for_some : {false, true}) {
    std::set<Thread> expected;
    for (uint64_t dispatch = 0; dispatch < RandomRecords::kDispatches; ++dispatch) {
      for (uint64_t thread = 0; thread < 192; ++thread) {
        if (!asks_for_some || thread % 4 == 1 || thread % 4 == 2) expected.emplace(dispatch, thread);
      }
    }
    const size_t population = expected.size();
    for (const Record& record : records) {
      if (record.site == kWideSite) expected.erase({*record.header.origin.dispatch, record.invocation});
    }

    Terms terms{{"site", "flood.comp:60"}};
    if (asks_for_some) terms.push_back({"local", "1..2"});
    const std::vector<AnalysisResult> results = Ask(Viewer(), {terms, MissingQuestion{}});
    std::set<Thread> found;
    for (const Gap& gap : Only<Gap>(results)) {
      EXPECT_FALSE(found.contains({*gap.first.dispatch, gap.first.key - 1})) << "two gaps should be one";
      for (uint64_t i = 0; i < gap.count; ++i) found.emplace(*gap.first.dispatch, gap.first.key + i);
    }
    EXPECT_EQ(found, expected);
    EXPECT_EQ(Only<Coverage>(results).at(0).invocations, population);
    EXPECT_TRUE(Only<Caveat>(results).empty());
  }
}

TEST_P(Questions, HeatMapsAgreeWithTheModel) {
  // The grid is 12 by 8 by 2, and so 4 by 6 cells of 3 by 3.
  std::vector<CellState> states(24, CellState::kNeverLogged);
  std::vector<double> maxima(24, -HUGE_VAL);
  for (const Record& record : records) {
    if (record.header.origin.dispatch != RandomRecords::kDispatches - 1 || record.site != kWideSite) continue;
    const size_t cell = record.invocation / 12 / 3 * 4 + record.invocation % 12 / 3;
    const double depth = std::get<double>(NumbersOf(record)[2].second);
    states[cell] = std::max(states[cell], std::isnan(depth)   ? CellState::kNan
                                          : std::isinf(depth) ? CellState::kInfinite
                                                              : CellState::kFinite);
    if (std::isfinite(depth)) maxima[cell] = std::max(maxima[cell], depth);
  }
  const HeatMap map = Only<HeatMap>(Ask(Viewer(), {{}, PlotQuestion{"depth", Pooling::kMax, 4, 7}})).at(0);
  EXPECT_EQ(map.width, 4U);
  ASSERT_EQ(map.states, states);
  for (size_t cell = 0; cell < states.size(); ++cell) {
    EXPECT_TRUE(states[cell] != CellState::kFinite || map.values[cell] == maxima[cell]) << cell;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Questions, testing::Values(1, 2, 3));

}  // namespace
}  // namespace shaderlog::daemon
