// Checks random requests on random runs against a plain list of records. The model follows the table of
// filters in docs/cli.md. It shares no parsing, matching or formatting with the product.
#include <bit>
#include <random>

#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

// A record, and what a filter can ask about it.
struct Facts {
  using Number = std::optional<uint64_t>;
  using Coordinates = std::array<Number, 3>;

  explicit Facts(const Record& its_record)
      : record(its_record), origin(record.header.origin), site(static_cast<uint32_t>(record.site)) {
    const std::vector<uint32_t>& words = record.words;
    const uint64_t key = record.invocation;
    if (record.site == kVertexSite) {
      stage = "vertex";
      message = fmt::format("vertex {}", words[0]);
      thread = key & 0xFFFFFFFF;
      instance = key >> 32;
      return;
    }
    if (record.site == kFragmentSite) {
      stage = "fragment";
      message = fmt::format("warn: shade {}", words[0]);
      pixel = {key & 0xFFFFFFFF, key >> 32};
      return;
    }
    stage = "compute";
    if (record.site == kFloodSite)
      message =
          fmt::format("step {} weight={:f} hash={:08x}", words[0], std::bit_cast<float>(words[1]), words[2]);
    if (record.site == kErrorSite) message = fmt::format("error: bad {}", words[0]);
    if (record.site == kBareSite) message = "here";
    thread = key;
    const auto& [groups, group_size] = record.header.grid;
    uint64_t rest = key;
    for (size_t axis = 0; axis < 3; ++axis) {
      const uint64_t side = uint64_t{groups[axis]} * group_size[axis];
      const uint64_t id = rest % side;
      rest /= side;
      global[axis] = id;
      workgroup[axis] = id / group_size[axis];
      local[axis] = id % group_size[axis];
    }
  }

  Record record;
  Origin origin;
  uint32_t site;
  std::string stage, message;
  Number thread, instance;
  Coordinates global, workgroup, local, pixel;
};

// One filter as it is typed, and what it means.
struct ModelTerm {
  FilterTerm typed;
  std::function<bool(const Facts&)> holds;
};

using ModelFilter = std::vector<ModelTerm>;

// A range as it is typed, and its ends.
struct ModelRange {
  std::string text;
  uint64_t first, last;

  bool Has(Facts::Number number) const { return number && *number >= first && *number <= last; }
};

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

  // Every kind of term comes first in turn. It may be followed by another of any kind.
  ModelFilter MakeFilter(size_t round) {
    const ModelFilter firsts = MakeOneOfEachTerm();
    if (round >= firsts.size()) return {};
    ModelFilter filter{firsts[round]};
    if (Below(2) == 0) filter.push_back(MakeOneOfEachTerm().at(Below(2) == 0 ? round : Below(firsts.size())));
    return filter;
  }

 private:
  static constexpr Timestamp kStart = 1'700'000'000'000'000;

  ModelFilter MakeOneOfEachTerm() {
    const ModelRange dispatches = MakeRange(60), submits = MakeRange(20), frames = MakeRange(10);
    const ModelRange threads = MakeRange(380), more_threads = MakeRange(380), instances = MakeRange(19);
    const uint64_t micros = Below(20);
    const std::string time = fmt::format("2023-11-14T22:13:20.{:06}Z", micros);  // That second is kStart.
    const auto says = [](const std::string& text) {
      return ModelTerm{{"grep", text},
                       [=](const Facts& facts) { return facts.message.find(text) != std::string::npos; }};
    };
    return {{{"dispatch", dispatches.text},
             [=](const Facts& facts) { return dispatches.Has(facts.origin.dispatch); }},
            {{"submit", submits.text}, [=](const Facts& facts) { return submits.Has(facts.origin.submit); }},
            {{"frame", frames.text}, [=](const Facts& facts) { return frames.Has(facts.origin.frame); }},
            {{"thread", threads.text + "," + more_threads.text},
             [=](const Facts& facts) { return threads.Has(facts.thread) || more_threads.Has(facts.thread); }},
            MakeBox("global", &Facts::global, {16, 12, 2}),
            MakeBox("workgroup", &Facts::workgroup, {4, 6}),
            MakeBox("local", &Facts::local, {4}),
            MakeBox("pixel", &Facts::pixel, {20, 19}),
            {{"instance", instances.text}, [=](const Facts& facts) { return instances.Has(facts.instance); }},
            {{"instance", "4294967290.."}, [](const Facts& facts) { return facts.instance >= 4294967290U; }},
            {{"stage", "vertex"}, [](const Facts& facts) { return facts.stage == "vertex"; }},
            {{"stage", "compute,fragment"}, [](const Facts& facts) { return facts.stage != "vertex"; }},
            {{"shader", "paint"}, [](const Facts& facts) { return facts.stage != "compute"; }},
            {{"shader", "odd"}, [](const Facts& facts) { return facts.origin.context->pipeline == "odd"; }},
            {{"label", "blur"}, [](const Facts& facts) { return !facts.origin.context->labels.empty(); }},
            {{"site", "flood.comp:20"}, [](const Facts& facts) { return facts.site == 2; }},
            {{"site", "1,4"}, [](const Facts& facts) { return facts.site == 1 || facts.site == 4; }},
            {{"level", "warn"}, [](const Facts& facts) { return facts.site == 2 || facts.site == 5; }},
            says("bad 1"),
            says("e 2"),
            says("0 hash=0000001"),
            {{"since", time}, [=](const Facts& facts) { return facts.origin.time >= kStart + micros; }},
            {{"until", time}, [=](const Facts& facts) { return facts.origin.time <= kStart + micros; }}};
  }

  ModelRange MakeRange(uint64_t limit) {
    const uint64_t first = Below(limit);
    const uint64_t last = first + Below(limit) / 4;
    const std::array<ModelRange, 4> forms{{{fmt::format("{}", first), first, first},
                                           {fmt::format("{}..", first), first, ~0ULL},
                                           {fmt::format("..{}", first), 0, first},
                                           {fmt::format("{}..{}", first, last), first, last}}};
    return forms[Below(forms.size())];
  }

  // It has a range for as many axes as there are limits.
  ModelTerm MakeBox(const std::string& name, Facts::Coordinates Facts::*field,
                    const std::vector<uint64_t>& limits) {
    std::vector<ModelRange> ranges;
    std::string text;
    for (const uint64_t limit : limits) {
      ranges.push_back(MakeRange(limit));
      text += (text.empty() ? "" : ",") + ranges.back().text;
    }
    return {{name, text}, [=](const Facts& facts) {
              for (size_t axis = 0; axis < ranges.size(); ++axis) {
                if (!ranges[axis].Has((facts.*field)[axis])) return false;
              }
              return true;
            }};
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

// Different filters must all match, and repeats of one are alternatives.
std::vector<Record> Matching(const std::vector<Facts>& records, const ModelFilter& filter) {
  std::vector<Record> matches;
  for (const Facts& facts : records) {
    const auto passes = [&](const ModelTerm& term) {
      return std::ranges::any_of(filter, [&](const ModelTerm& other) {
        return other.typed.name == term.typed.name && other.holds(facts);
      });
    };
    if (std::ranges::all_of(filter, passes)) matches.push_back(facts.record);
  }
  return matches;
}

Terms AsTyped(const ModelFilter& filter) {
  Terms terms;
  for (const ModelTerm& term : filter) terms.push_back(term.typed);
  return terms;
}

void Sort(std::vector<Record>& records, Order order) {
  std::ranges::stable_sort(records, {}, [&](const Record& record) {
    const uint64_t dispatch = record.header.origin.dispatch.value_or(~0ULL);
    const uint64_t submit = record.header.origin.submit.value_or(~0ULL);
    if (order == Order::kTime) return std::array<uint64_t, 4>{submit, dispatch};
    return std::array{dispatch, submit, static_cast<uint64_t>(record.header.stage), record.invocation};
  });
}

void KeepLast(std::vector<Record>& records, uint64_t count) {
  if (count < records.size()) records.erase(records.begin(), records.end() - static_cast<ptrdiff_t>(count));
}

// Two random runs, and the answers that requests must get about them.
class Model {
 public:
  explicit Model(uint64_t seed) : generator_(seed) {}

  // The runs' commits alternate at random, and the second run stays open.
  void Fill(TestAgent& first, TestAgent& second) {
    for (uint64_t step = 0; step < 60; ++step) {
      const size_t run = generator_.Below(2);
      TestAgent& agent = run == 0 ? first : second;
      for (uint64_t batches = 1 + generator_.Below(2); batches > 0; --batches) {
        std::vector<Record> records = generator_.MakeBatch(step);
        agent.Send(ToBatch(records));
        for (Record& record : records) {
          record.position = all_.size() + 1;
          all_.emplace_back(record);
          by_run_[run].push_back(all_.back());
        }
      }
      agent.Sync();
    }
    first.Finish();
  }

  void CheckRequests(TestViewer&& viewer) {
    int telling_rounds = 0;
    for (size_t round = 0; round < 25 && !testing::Test::HasFailure(); ++round) {
      const ModelFilter filter = generator_.MakeFilter(round);
      SCOPED_TRACE(DescribeFilter(AsTyped(filter)));
      const std::vector<Record> matches = Matching(all_, filter);
      CheckQuery(viewer, filter);
      CheckTail(viewer, AsTyped(filter), matches);
      if (!matches.empty() && matches.size() != all_.size()) ++telling_rounds;
    }
    EXPECT_GE(telling_rounds, 15);
  }

 private:
  void CheckQuery(TestViewer& viewer, const ModelFilter& filter) {
    QueryRequest request{AsTyped(filter), generator_.Below(2) == 0 ? Order::kTime : Order::kThread};
    if (generator_.Below(2) == 0) request.last = generator_.Below(1 << generator_.Below(13));
    const bool all_runs = generator_.Below(2) == 0;
    std::vector<Record> expected;
    for (const std::vector<Facts>& run : std::span(by_run_).subspan(all_runs ? 0 : 1)) {
      std::vector<Record> matches = Matching(run, filter);
      Sort(matches, request.order);
      std::ranges::move(matches, std::back_inserter(expected));
    }
    if (all_runs) request.filter.push_back({"run", "all"});
    EXPECT_EQ(viewer.Count(request.filter), expected.size());
    if (request.last) KeepLast(expected, *request.last);
    const Answer answer = viewer.Ask(request);
    EXPECT_EQ(answer.records, expected)
        << "order " << static_cast<int>(request.order) << ", last " << request.last.value_or(~0ULL);
    EXPECT_THAT(answer.notices, IsEmpty());
  }

  void CheckTail(TestViewer& viewer, const Terms& terms, std::vector<Record> expected) {
    uint64_t number = generator_.Below(all_.size());
    number >>= generator_.Below(8);
    TailRequest request{terms, number};
    if (generator_.Below(2) == 0) {
      KeepLast(expected, number);
    } else {
      request.after = number;
      std::erase_if(expected, [&](const Record& record) { return record.position <= number; });
    }
    const Answer answer = viewer.Ask(request);
    EXPECT_EQ(answer.records, expected);
    EXPECT_EQ(answer.position, all_.size());
  }

  Generator generator_;
  std::vector<Facts> all_;
  std::array<std::vector<Facts>, 2> by_run_;
};

class ModelTest : public StoreTest, public testing::WithParamInterface<uint64_t> {};

TEST_P(ModelTest, QueriesAndTailsAgreeWithTheModelAlsoAfterARebuild) {
  Model model(GetParam());
  LocalAgent first = Agent("a");
  LocalAgent second = Agent("b");
  model.Fill(first, second);
  model.CheckRequests(Viewer());
  Close();
  Overwrite(data + "/catalog.sqlite", 0, "not a database");
  Open();
  model.CheckRequests(Viewer());
}

INSTANTIATE_TEST_SUITE_P(Seeds, ModelTest, testing::Values(1, 2));

using SocketModelTest = DaemonTest;

TEST_F(SocketModelTest, QueriesAndTailsAgreeWithTheModelAlsoAfterAKill) {
  Model model(3);
  SocketAgent first = Agent("a");
  SocketAgent second = Agent("b");
  model.Fill(first, second);
  model.CheckRequests(Viewer());
  Kill();
  Start();
  model.CheckRequests(Viewer());
}

}  // namespace
}  // namespace shaderlog::daemon
