// Tests batches, commands and filters against a plain list of records.
#include <gmock/gmock.h>

#include <random>

#include "lib/filter/selection.h"
#include "lib/record/batch_codec.h"
#include "tests/lib/filter_model.h"
#include "tests/lib/log_model.h"

namespace shaderlog {
namespace {

using testing::ElementsAre;
using testing::StartsWith;
using testing::ThrowsMessage;

struct Record {
  SectionHeader section;
  uint32_t site = 0;
  uint64_t key = 0;
  std::vector<uint32_t> values;

  bool operator==(const Record&) const = default;
};

constexpr Grid kGrid{{3, 2, 2}, {4, 3, 2}};
constexpr uint64_t kThreads = 12 * 6 * 4;

// Site N has N - 1 words, and level N.
Definitions FourSites() {
  Definitions definitions;
  for (uint8_t site = 1; site <= 4; ++site) DefineSite(definitions, Stage::kCompute, site - 1, Level{site});
  return definitions;
}

// Sections differ by dispatch, which rises.
std::vector<Record> RandomRecords(std::mt19937_64& random, uint64_t key_mask) {
  std::vector<Record> records(1 + random() % 200);
  const uint64_t sites = 1 + random() % 4;
  SectionHeader section{{0, 5, std::nullopt, 77}, Stage::kCompute, kGrid};
  for (Record& record : records) {
    if (random() % 40 == 0) {
      section.origin.dispatch = section.origin.dispatch.value_or(0) + 1;
      section.origin.context = std::make_shared<Context>(Context{"blur", {ShaderId{1}}, {"outer", "inner"}});
    }
    record = {section, static_cast<uint32_t>(1 + random() % sites), random() & key_mask};
    while (record.values.size() + 1 < record.site) record.values.push_back(static_cast<uint32_t>(random()));
  }
  return records;
}

Batch ToBatch(const std::vector<Record>& records) {
  BatchBuilder builder;
  for (const Record& record : records) {
    builder.BeginSection(record.section);
    builder.Append(SiteId{record.site}, static_cast<uint32_t>(record.values.size()), {&record.key, 1},
                   record.values.data());
  }
  return builder.Take();
}

std::vector<Record> ToRecords(const Batch& batch) {
  const RowIndex index(batch);
  std::vector<Record> records;
  std::array<uint32_t, kMaxRecordWords> words;
  for (Row row = 0; row < batch.size(); ++row) {
    const std::span values = index.ValuesOf(row, words);
    records.push_back({index.SectionOf(row),
                       static_cast<uint32_t>(index.TableOf(row).site),
                       batch.invocations[row],
                       {values.begin(), values.end()}});
  }
  return records;
}

std::string Encoded(const Batch& batch) {
  std::string bytes;
  EncodeBatch(batch, bytes);
  return bytes;
}

Filter Parse(const std::vector<FilterTerm>& terms) { return Filter::Parse(terms); }

TEST(Batch, SurvivesEncodingAndSortsStably) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 100; ++round) {
    const uint64_t key_mask = std::array<uint64_t, 3>{7, 0xC000'0101'8000'0001, UINT64_MAX}[round % 3];
    std::vector<Record> records = RandomRecords(random, key_mask);
    Batch batch = DecodeBatch(Encoded(ToBatch(records)));
    ASSERT_EQ(ToRecords(batch), records);

    SortByInvocation(batch);
    std::stable_sort(records.begin(), records.end(), [](const Record& a, const Record& b) {
      return std::tie(a.section.origin.dispatch, a.key) < std::tie(b.section.origin.dispatch, b.key);
    });
    ASSERT_EQ(ToRecords(batch), records);
  }
}

TEST(Batch, RefusesEveryTruncationAndStrayBytes) {
  std::mt19937_64 random(2);
  const std::string bytes = Encoded(ToBatch(RandomRecords(random, 7)));
  for (size_t size = 0; size < bytes.size(); ++size) EXPECT_THROW(DecodeBatch(bytes.substr(0, size)), Error);
  EXPECT_THROW(DecodeBatch(bytes + '\0'), Error);
}

TEST(Batch, RefusesAnOutlineThatClaimsMoreColumnsThanBytes) {
  Batch batch = ToBatch({{{}, 1}});
  batch.tables[0].columns.resize(kMaxRecordWords);
  std::string outline;
  ByteWriter writer(outline);
  WriteOutline(batch, writer);
  EXPECT_THAT([&] { DecodeBatch(outline); }, ThrowsMessage<Error>(testing::HasSubstr("more columns")));
}

TEST(Batch, RefusesTablesThatDisagree) {
  const Batch good = ToBatch({{{}, 1}, {{}, 2, 0, {7}}});
  CheckAgainst(good, FourSites());
  const auto changed = [&](auto change) {
    Batch batch = good;
    change(batch);
    return batch;
  };
  EXPECT_THROW(DecodeBatch(Encoded(changed([](Batch& batch) { batch.table_of_row[1] = 0; }))), Error);
  EXPECT_THROW(DecodeBatch(Encoded(changed([](Batch& batch) { batch.table_of_row[1] = 2; }))), Error);
  EXPECT_THROW(DecodeBatch(Encoded(changed([](Batch& batch) { batch.tables[1].site = SiteId{1}; }))), Error)
      << "one site with two shapes";
  EXPECT_THROW(CheckAgainst(changed([](Batch& batch) { batch.tables[1].site = SiteId{3}; }), FourSites()),
               Error);
}

TEST(Batch, TheLargestRecordsStayWithinTheLimit) {
  const Context largest{std::string(kMaxLabelBytes, 'p'),
                        std::vector(kMaxCommandShaders, ShaderId{kMaxShaders}),
                        std::vector(kMaxLabelDepth, std::string(kMaxLabelBytes, 'l'))};
  std::mt19937 random(4);
  std::vector<uint32_t> values(kMaxRecordWords);
  BatchBuilder builder;
  for (uint64_t row = 0; builder.HasRoom(1); ++row) {
    std::ranges::generate(values, std::ref(random));  // A constant column would encode to almost nothing.
    builder.BeginSection({{.dispatch = row << 62, .context = std::make_shared<Context>(largest)}});
    builder.Append(SiteId{1}, kMaxRecordWords, {&row, 1}, values.data());
  }
  const Row rows = builder.size();
  const std::string bytes = Encoded(builder.Take());
  EXPECT_LE(bytes.size(), kMaxBatchBytes);
  EXPECT_GT(bytes.size(), kMaxBatchBytes / 10 * 9) << "the batch must come near the limit to test it";
  EXPECT_EQ(DecodeBatch(bytes).size(), rows);
}

TEST(Commands, TravelInListsWithinTheLimit) {
  std::vector<Command> commands;
  for (uint32_t i = 0; i < kMaxBatchRows + 3; ++i) {
    commands.push_back({{UINT64_MAX - i, i / 3, 0, i % 5},
                        {static_cast<CommandType>(i % 5), i % 2 == 0, {i, UINT32_MAX, 1}, {0, i, 2}}});
  }
  std::vector<Command> decoded;
  for (std::span<const Command> rest = commands; !rest.empty();) {
    std::string bytes;
    EncodeCommands(rest, bytes);
    for (const Command& command : DecodeCommands(bytes)) decoded.push_back(command);
    EXPECT_THROW(DecodeCommands(bytes.substr(0, bytes.size() - 1)), Error);
  }
  EXPECT_TRUE(decoded == commands);
}

TEST(Definitions, ARefusedEntryCostsNothing) {
  const std::string longest(kMaxTextBytes, 'x');
  Definitions definitions = FourSites();
  for (size_t i = 0; i <= kMaxDefinitionBytes / kMaxTextBytes; ++i) {
    ASSERT_THROW(definitions.Add({{{.id = ShaderId{1}, .name = longest, .problem = longest + 'x'}}}), Error);
  }
  definitions.Add({{{.id = ShaderId{1}, .name = longest}}});
  EXPECT_EQ(definitions.shader(ShaderId{1}).name, longest);
}

TEST(Definitions, KeepsIdsInTurnAndTellsWhatIsNew) {
  const Definitions known = FourSites();
  Definitions all = known;
  EXPECT_THROW(all.Add({{{.id = ShaderId{0}}}}), Error);
  EXPECT_THROW(all.Add({.sites = {{SiteId{6}, ShaderId{1}}}}), Error);
  EXPECT_THROW(all.Add({.sites = {{SiteId{5}, ShaderId{5}}}}), Error);
  EXPECT_TRUE(all.Since(known).empty());

  all.Add({{{.id = ShaderId{2}, .name = "renamed"}}, {{SiteId{5}, ShaderId{1}}}});
  const DefinitionList news = all.Since(known).at(0);
  EXPECT_THAT(news.shaders, ElementsAre(testing::Field(&Shader::name, "renamed")));
  EXPECT_THAT(news.sites, ElementsAre(testing::Field(&Site::id, SiteId{5})));
}

TEST(Filter, ParsesRangesAndBoxes) {
  const Filter filter = Parse({{"thread", "1,0x10..,..3"},
                               {"thread", "*"},
                               {"workgroup", "2..3,*"},
                               {"dispatch", "last,4"},
                               {"stage", "Vertex,any-hit"},
                               {"level", "error"},
                               {"level", "WARN"}});
  EXPECT_THAT(filter.threads, ElementsAre(Interval{1, 1}, Interval{16}, Interval{0, 3}, Interval{}));
  EXPECT_THAT(filter.workgroups, ElementsAre(Box{{{2, 3}, {}, {}}}));
  EXPECT_THAT(filter.dispatches, ElementsAre(Interval{4, 4}));
  EXPECT_TRUE(filter.last_dispatch);
  EXPECT_THAT(filter.stages, ElementsAre(Stage::kVertex, Stage::kAnyHit));
  EXPECT_EQ(filter.level, Level::kWarn);
}

TEST(Filter, NamesTheTermAtFault) {
  const std::vector<FilterTerm> bad{{"thread", ""},    {"thread", "3..1"}, {"thread", "1,,2"},
                                    {"thread", "-1"},  {"pixel", "1,2,3"}, {"stage", "pixel"},
                                    {"site", ":3"},    {"site", "a:b"},    {"entry", ""},
                                    {"since", "soon"}, {"colour", "red"}};
  for (const FilterTerm& term : bad) {
    EXPECT_THAT([&] { Parse({term}); }, ThrowsMessage<UsageError>(StartsWith("--" + term.name)))
        << term.value;
  }
  EXPECT_THROW(Parse(std::vector<FilterTerm>(Filter::kMaxEntries + 1, {"frame", "1"})), UsageError);
  EXPECT_THROW(CheckCaptureFilter(std::vector<FilterTerm>{{"grep", "x"}}), UsageError);
  EXPECT_THROW(CheckCaptureFilter(std::vector<FilterTerm>{{"dispatch", "last"}}), UsageError);
}

TEST(Filter, MatchesSitesByIdOrByTheEndOfTheirPath) {
  const Site site{.id = SiteId{3}, .source = {"shaders/blur.comp", 14}};
  for (const char* value : {"3", "1,2..4", "blur.comp", "shaders/blur.comp:14", "blur.comp:1,10..20"}) {
    EXPECT_TRUE(MatchesSite(Parse({{"site", value}}), site)) << value;
  }
  for (const char* value : {"14", "lur.comp", "blur.comp:3"}) {
    EXPECT_FALSE(MatchesSite(Parse({{"site", value}}), site)) << value;
  }
}

TEST(Selection, AnAbsentFieldMatchesNothing) {
  const Batch batch = ToBatch({{{.stage = Stage::kVertex}, 1, PairKey(2, 1)},
                               {{.stage = Stage::kFragment}, 1, PairKey(2, 1)},
                               {{.stage = Stage::kCompute}, 1, 2},
                               {{.stage = Stage::kHost}, 1, kNoInvocation}});
  const auto select = [&](const FilterTerm& term) { return SelectRows(Parse({term}), FourSites(), batch); };
  EXPECT_THAT(select({"thread", "2.."}), ElementsAre(0, 2));
  EXPECT_THAT(select({"instance", "1"}), ElementsAre(0));
  EXPECT_THAT(select({"pixel", "2,1"}), ElementsAre(1));
  EXPECT_THAT(select({"workgroup", "*"}), ElementsAre());
  EXPECT_THAT(select({"dispatch", "all"}), ElementsAre());
}

// Returns a filter that leaves out some fields, and gives others several entries.
Filter RandomFilter(std::mt19937_64& random) {
  const auto interval = [&](uint64_t limit) {
    const uint64_t first = random() % limit;
    return random() % 4 == 0 ? Interval{} : Interval{first, first + random() % limit};
  };
  Filter filter;
  while (random() % 4 == 0) filter.dispatches.push_back(interval(3));
  while (random() % 4 == 0) filter.threads.push_back(interval(kThreads));
  while (random() % 2 == 0) filter.workgroups.push_back({interval(4), interval(2), interval(2)});
  while (random() % 4 == 0) filter.locals.push_back({interval(4), interval(3), interval(2)});
  while (random() % 4 == 0) filter.globals.push_back({interval(12), interval(6), interval(4)});
  if (random() % 4 == 0) filter.level = static_cast<Level>(random() % 6);
  if (random() % 8 == 0) filter.shaders = {"blur"};
  if (random() % 8 == 0) filter.labels = {"inner"};
  return filter;
}

bool PassesPlainly(const Filter& filter, const Record& record) {
  const uint64_t x = record.key % 12, y = record.key / 12 % 6, z = record.key / 72;
  const Origin& origin = record.section.origin;
  return ModelPasses(filter.dispatches, origin.dispatch.value()) && ModelPasses(filter.threads, record.key) &&
         ModelPasses(filter.globals, x, y, z) && ModelPasses(filter.workgroups, x / 4, y / 3, z / 2) &&
         ModelPasses(filter.locals, x % 4, y % 3, z % 2) &&
         static_cast<Level>(record.site) >= filter.level.value_or(Level::kTrace) &&
         (origin.dispatch != 0 || (filter.shaders.empty() && filter.labels.empty()));
}

TEST(Selection, AgreesWithAPlainModel) {
  std::mt19937_64 random(3);
  const Definitions definitions = FourSites();
  size_t selected = 0;
  for (int round = 0; round < 500; ++round) {
    std::vector<Record> records = RandomRecords(random, UINT64_MAX);
    for (Record& record : records) record.key %= kThreads;
    const Batch batch = ToBatch(records);
    const Filter filter = RandomFilter(random);

    BatchBuilder copy;
    selected += copy.AppendRows(RowIndex(batch), SelectRows(filter, definitions, batch));
    std::erase_if(records, [&](const Record& record) { return !PassesPlainly(filter, record); });
    ASSERT_EQ(ToRecords(copy.Take()), records) << "round " << round;
  }
  EXPECT_GT(selected, 5000);
}

}  // namespace
}  // namespace shaderlog
