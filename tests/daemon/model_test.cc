// Random runs and random requests, against a plain list of records.
#include <random>

#include "lib/filter/selection.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  uint64_t Below(uint64_t limit) { return random_() % limit; }

  // In the order that the store gives a batch's rows: each section by invocation, stably.
  std::vector<Record> MakeBatch(uint64_t recent_dispatch) {
    std::vector<Record> records;
    const uint64_t section_rows = Below(12) == 0 ? 900 : 12;
    for (uint64_t sections = 1 + Below(4); sections > 0; --sections) {
      const SectionHeader header = MakeHeader(recent_dispatch + Below(4));
      if (!records.empty() && records.back().header == header) continue;
      const uint64_t first = Below(300);
      const uint64_t spread = 1 + Below(80);
      const size_t begin = records.size();
      for (uint64_t rows = 1 + Below(section_rows); rows > 0; --rows)
        records.push_back(MakeRecord(header, first + Below(spread)));
      std::ranges::stable_sort(std::span(records).subspan(begin), {}, &Record::invocation);
    }
    return records;
  }

  Terms MakeTerms() {
    Terms terms;
    for (uint64_t count = Below(3); count > 0; --count) {
      const Terms choices = {{"dispatch", Range(60)},
                             {"submit", Range(20)},
                             {"frame", Range(10)},
                             {"thread", Range(380) + "," + Range(380)},
                             {"global", Range(16) + "," + Range(12) + "," + Range(2)},
                             {"workgroup", Range(4) + "," + Range(6)},
                             {"local", Range(4)},
                             {"pixel", Range(20) + "," + Range(19)},
                             {"instance", Below(2) == 0 ? Range(19) : "4294967290.."},
                             {"stage", Below(2) == 0 ? "vertex" : "compute,fragment"},
                             {"shader", Below(2) == 0 ? "paint" : "odd"},
                             {"label", "blur"},
                             {"site", Below(2) == 0 ? "flood.comp:20" : "1,4"},
                             {"level", "warn"},
                             {"grep", Below(2) == 0 ? "bad 1" : "e 2"},
                             {Below(2) == 0 ? "since" : "until", FormatTime(kStart + Below(20))}};
      terms.push_back(choices[Below(choices.size())]);
    }
    return terms;
  }

 private:
  static constexpr Timestamp kStart = 1'700'000'000'000'000;

  std::string Range(uint64_t limit) {
    const uint64_t first = Below(limit);
    const std::array forms = {fmt::format("{}", first), fmt::format("{}..", first),
                              fmt::format("..{}", first),
                              fmt::format("{}..{}", first, first + Below(limit) / 4)};
    return forms[Below(forms.size())];
  }

  SectionHeader MakeHeader(uint64_t dispatch) {
    Context context{dispatch % 2 == 0 ? "even" : "odd"};
    if (dispatch % 5 == 0) context.labels = {"blur"};
    SectionHeader header{
        {dispatch, dispatch / 3, dispatch / 6, kStart + dispatch / 3, std::make_shared<Context>(context)}};
    if (Below(8) == 0) header.origin.dispatch.reset();
    if (!header.origin.dispatch && Below(2) == 0) header.origin.submit = header.origin.frame = std::nullopt;
    header.stage = dispatch % 3 != 0 ? Stage::kCompute : Below(2) == 0 ? Stage::kVertex : Stage::kFragment;
    if (header.stage == Stage::kCompute)
      header.grid = dispatch % 2 == 0 ? Grid{{4, 6, 2}, {4, 2, 1}} : Grid{{6, 1, 1}, {64, 1, 1}};
    return header;
  }

  Record MakeRecord(const SectionHeader& header, uint64_t place) {
    Record record{header, place, SiteId{static_cast<uint32_t>(1 + Below(3))}};
    if (header.stage != Stage::kCompute) {
      record.site = header.stage == Stage::kVertex ? kVertexSite : kFragmentSite;
      const auto high = static_cast<uint32_t>(place / 20);
      record.invocation = PairKey(static_cast<uint32_t>(place % 20), place % 50 == 0 ? ~high : high);
    }
    record.words.resize(SampleDefinitions().site(record.site).words());
    for (uint32_t& word : record.words) word = static_cast<uint32_t>(Below(40));
    return record;
  }

  std::mt19937_64 random_;
};

bool Matches(const Filter& filter, const Record& record) {
  const Site& site = SampleDefinitions().site(record.site);
  const auto& [origin, stage, grid] = record.header;
  const auto in_message = [&](const std::string& literal) {
    std::string message;
    site.format.AppendMessage(message, record.words);
    return message.find(literal) != std::string::npos;
  };
  return MatchesOrigin(filter, origin) && MatchesSite(filter, site) &&
         MatchesShader(filter, SampleDefinitions().shader(site.shader), origin.context->pipeline) &&
         MatchesInvocation(filter, ExpandKey(stage, grid, record.invocation)) &&
         (filter.patterns.empty() || std::ranges::any_of(filter.patterns, in_message));
}

std::vector<Record> Matching(const std::vector<Record>& records, const Terms& terms) {
  const Filter filter = Filter::Parse(terms);
  std::vector<Record> matches;
  std::ranges::copy_if(records, std::back_inserter(matches),
                       [&](const Record& record) { return Matches(filter, record); });
  return matches;
}

void Sort(std::vector<Record>& records, pb::Query::Order order) {
  std::ranges::stable_sort(records, {}, [&](const Record& record) {
    const uint64_t dispatch = record.header.origin.dispatch.value_or(~0ULL);
    const uint64_t submit = record.header.origin.submit.value_or(~0ULL);
    if (order == pb::Query::TIME) return std::array<uint64_t, 4>{submit, dispatch};
    return std::array{dispatch, submit, static_cast<uint64_t>(record.header.stage), record.invocation};
  });
}

void KeepLast(std::vector<Record>& records, uint64_t count) {
  if (count < records.size()) records.erase(records.begin(), records.end() - static_cast<ptrdiff_t>(count));
}

class ModelTest : public DaemonTest, public testing::WithParamInterface<uint64_t> {
 protected:
  // The runs' commits alternate at random, and the second run stays open.
  void Fill(std::array<FakeAgent, 2>& agents) {
    for (uint64_t step = 0; step < 120; ++step) {
      const size_t run = generator.Below(2);
      for (uint64_t batches = 1 + generator.Below(2); batches > 0; --batches) {
        std::vector<Record> records = generator.MakeBatch(step / 2);
        agents[run].Send(ToBatch(records));
        for (Record& record : records) {
          record.position = all.size() + 1;
          all.push_back(record);
          by_run[run].push_back(record);
        }
      }
      agents[run].Sync();
    }
    agents[0].Finish();
  }

  void CheckQuery(FakeViewer& viewer, Terms terms) {
    const auto order = generator.Below(2) == 0 ? pb::Query::TIME : pb::Query::THREAD;
    const auto last =
        generator.Below(2) == 0 ? std::optional(generator.Below(1 << generator.Below(13))) : std::nullopt;
    const bool all_runs = generator.Below(2) == 0;
    std::vector<Record> expected;
    for (const std::vector<Record>& run : std::span(by_run).subspan(all_runs ? 0 : 1)) {
      std::vector<Record> matches = Matching(run, terms);
      Sort(matches, order);
      std::ranges::move(matches, std::back_inserter(expected));
    }
    if (all_runs) terms.push_back({"run", "all"});
    EXPECT_EQ(viewer.Count(terms), expected.size());
    if (last) KeepLast(expected, *last);
    const Answer answer = viewer.Ask(QueryRequest(terms, order, last));
    EXPECT_EQ(answer.records, expected) << "order " << order << ", last " << last.value_or(~0ULL);
    EXPECT_THAT(answer.notices, IsEmpty());
  }

  void CheckTail(FakeViewer& viewer, const Terms& terms) {
    const uint64_t number = generator.Below(all.size()) >> generator.Below(8);
    std::vector<Record> expected = Matching(all, terms);
    pb::Request request = TailRequest(terms, number);
    if (generator.Below(2) == 0) {
      KeepLast(expected, number);
    } else {
      request.mutable_tail()->set_after(number);
      std::erase_if(expected, [&](const Record& record) { return record.position <= number; });
    }
    viewer.channel.Send(request);
    Answer answer;
    viewer.FinishTail(answer);
    EXPECT_EQ(answer.records, expected);
    EXPECT_EQ(answer.position, all.size());
  }

  void CheckRequests() {
    FakeViewer viewer = Viewer();
    for (int round = 0; round < 25 && !HasFailure(); ++round) {
      const Terms terms = generator.MakeTerms();
      SCOPED_TRACE(DescribeFilter(terms));
      CheckQuery(viewer, terms);
      CheckTail(viewer, terms);
    }
  }

  Generator generator{GetParam()};
  std::vector<Record> all;
  std::array<std::vector<Record>, 2> by_run;
};

TEST_P(ModelTest, QueriesAndTailsAgreeWithTheModelAlsoAfterAKillAndARebuild) {
  std::array agents = {Agent("a"), Agent("b")};
  Fill(agents);
  CheckRequests();
  Kill();
  Start();
  CheckRequests();
  Stop();
  Overwrite(data + "/catalog.sqlite", 0, "not a database");
  Start();
  CheckRequests();
}

INSTANTIATE_TEST_SUITE_P(Seeds, ModelTest, testing::Values(1, 2, 3));

}  // namespace
}  // namespace shaderlog::daemon
