// How the store lays out, finds, merges and forgets blocks.
#include <filesystem>
#include <future>

#include "daemon/query/batch_memory.h"
#include "daemon/query/packer.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

class BlockTest : public StoreTest {
 protected:
  RunId Begin(const std::string& uuid) {
    const RunId id = store->OpenRun(Identity(uuid), {})->run.id;
    store->Commit(id, {.definitions = std::make_shared<Definitions>(SampleDefinitions())});
    return id;
  }

  void Add(RunId id, uint64_t dispatch, const Batch& batch) {
    store->Commit(
        id, {.commands = {SampleCommand(dispatch)}, .batches = {PrepareBatch(batch, SampleDefinitions())}});
  }

  size_t BlocksFor(RunId id, const Terms& terms, BlockKind kind = BlockKind::kRecords) const {
    const Filter filter = Filter::Parse(terms);
    std::vector<Constraint> constraints = RecordConstraints(filter);
    std::ranges::move(SiteConstraints(filter, SampleDefinitions()), std::back_inserter(constraints));
    return store->FindBlocks(id, {kind, {}, constraints}).size();
  }

  std::vector<Record> Merged(RunId id, Order order, size_t budget) {
    AnswerSink sink;
    QueryContext context(*store, workers, sink);
    const Criteria everything({}, {}, DefaultRuns::kAll);
    RunScan scan(context, everything, store->runs().Find(id));
    context.Introduce(scan.run(), scan.definitions());
    Merge merge(order, {}, budget);
    merge.Add(scan);
    Packer packer(merge);
    while (std::optional<PackedRecords> packed = packer.Next()) context.Send(std::move(packed->records));
    return sink.answer.records;
  }
};

TEST_F(BlockTest, TinyCommitsOfAlternatingRunsAreMergedAndKeepTheirPositions) {
  constexpr uint64_t kCommits = 2200;  // A journal holds 2,048.
  const std::array runs = {Begin("a"), Begin("b")};
  for (uint64_t i = 0; i < 2 * kCommits; ++i) Add(runs[i % 2], i / 2, Flood(i / 2, 1));

  EXPECT_EQ(BlocksFor(runs[1], {}), 1);
  EXPECT_EQ(BlocksFor(runs[1], {}, BlockKind::kCommands), 1);
  EXPECT_LT(store->runs().Find(runs[1])->segments.at(0).bytes, 16 * kCommits);
  const std::vector<Record> records = Merged(runs[1], Order::kTime, Merge::kDefaultBudget);
  ASSERT_EQ(records.size(), kCommits);
  for (uint64_t i = 0; i < kCommits; ++i) ASSERT_EQ(records[i].position, 2 * i + 2);
}

// With one record to a dispatch, a block's sections take several times the memory of its rows.
TEST_F(BlockTest, ReadingAheadKeepsToItsBudgetWhenBlocksGrow) {
  constexpr uint32_t kRows = 2048, kSmallBlocks = 2, kBlocks = 36;
  constexpr size_t kBudget = 4 * kMiB;
  const RunId id = Begin("a");
  std::vector<Record> records = FloodRecords(0, kRows, 0, 1);
  for (uint64_t block = 0; block < kBlocks; ++block) {
    for (uint32_t row = 0; row < kRows && block >= kSmallBlocks; ++row)
      records[row].header.origin.dispatch = block * kRows + row;
    Add(id, block, ToBatch(records));
  }

  WorkerPool one_worker(1);
  AnswerSink sink;
  QueryContext context(*store, one_worker, sink);
  const Criteria everything({}, {}, DefaultRuns::kAll);
  RunScan scan(context, everything, store->runs().Find(id));
  ReadAhead reader(scan, scan.FindRecords(), Detail::kValues, kBudget);
  ASSERT_EQ(reader.blocks().size(), kBlocks);
  for (size_t block = 0; block < kSmallBlocks; ++block) reader.Take(block);
  std::promise<void> idle;
  const WorkerPool::Task<bool> last(one_worker, Priority::kLow, [&] {
    idle.set_value();
    return true;
  });
  idle.get_future().wait();

  // Only the blocks that are in memory can be taken after this.
  for (const std::string& segment : FilesUnder(data, ".segment")) std::filesystem::remove(segment);
  size_t held = 0;
  for (size_t block = kSmallBlocks; block < kBlocks; ++block) {
    if (const Selection selection = reader.Take(block); selection.records)
      held += MemoryOf(selection.records->batch);
  }
  EXPECT_GT(held, kBudget / 4);
  EXPECT_LE(held, kBudget / 2);  // One worker has three of the eight shares.
}

TEST_F(BlockTest, ASegmentIsGoneForReadersBeforeTheCatalogForgetsIt) {
  Open({.max_bytes = StoreLimits::kLeastMaxBytes});
  const RunId id = Begin("a");
  uint64_t dispatches = 0;
  for (; store->runs().Find(id)->segments.size() < 2; ++dispatches)
    Add(id, dispatches, Flood(dispatches, 8192));

  const auto evicting = std::make_shared<StoredRun>(*store->runs().Find(id));
  evicting->segments.erase(evicting->segments.begin());
  const RunReader reader(*store, evicting);
  const auto in_the_last_segment =
      ElementsAre(testing::Field(&BlockRef::segment, evicting->segments[0].number));
  EXPECT_THAT(reader.FindBlocks({}), in_the_last_segment);
  EXPECT_THAT(reader.FindBlocks({.limit = 1}), in_the_last_segment);
  EXPECT_THAT(reader.FindBlocks({BlockKind::kCommands}), in_the_last_segment);
  EXPECT_EQ(BlocksFor(id, {}), dispatches);
}

TEST_F(BlockTest, ACommitLeavesNothingForUpkeepToEvict) {
  Open({.max_bytes = 3 * kMiB});
  const RunId id = Begin("a");
  for (uint64_t dispatch = 0; store->runs().Find(id)->run.evicted == 0; ++dispatch) {
    Add(id, dispatch, Flood(dispatch, 1000));
    ASSERT_LE(store->disk_bytes(), store->limits().max_bytes);
  }
}

TEST_F(BlockTest, TheCatalogRulesOutBlocksByEveryIndexedField) {
  const RunId run = Begin("a");
  for (uint32_t i = 0; i < 12; ++i) Add(run, i / 4, Flood(i / 4, 8192, i % 4 * 8192));
  EXPECT_EQ(BlocksFor(run, {}), 12);
  EXPECT_EQ(BlocksFor(run, {{"thread", "9000"}}), 3);
  EXPECT_EQ(BlocksFor(run, {{"workgroup", "0"}, {"workgroup", "511"}}), 6);
  EXPECT_EQ(BlocksFor(run, {{"dispatch", "1"}}), 4);
  EXPECT_EQ(BlocksFor(run, {{"frame", "2.."}, {"global", "8191..8192"}}), 2);
  EXPECT_EQ(BlocksFor(run, {{"level", "error"}}), 0);
  EXPECT_EQ(BlocksFor(run, {{"stage", "vertex"}}), 0);
  EXPECT_EQ(BlocksFor(run, {{"pixel", "1,1"}}), 0);
  EXPECT_EQ(BlocksFor(run, {{"since", "5m"}}), 0);
}

TEST_F(BlockTest, AMergeOverItsBudgetGivesTheSameOrder) {
  const RunId run = Begin("a");
  for (uint32_t i = 0; i < 10; ++i) Add(run, 0, Flood(0, 2000, i));
  std::vector<Record> expected;
  for (uint32_t i = 0; i < 10; ++i)
    std::ranges::move(FloodRecords(0, 2000, i, i * 2000 + 1), std::back_inserter(expected));
  std::ranges::stable_sort(expected, {}, &Record::invocation);
  EXPECT_EQ(Merged(run, Order::kThread, Merge::kDefaultBudget), expected);
  EXPECT_EQ(Merged(run, Order::kThread, 50'000), expected);
}

TEST_F(BlockTest, TheOldestEndedRunsAreForgottenBeyondTheLimit) {
  Open({.max_runs = 2});
  const RunId live = Begin("live");
  for (const char* uuid : {"a", "b", "c"}) store->Commit(Begin(uuid), {.ending = RunState::kExited});
  store->Maintain();
  std::vector<RunId> left;
  for (const RunPointer& stored : store->runs().Read().runs) left.push_back(stored->run.id);
  EXPECT_THAT(left, ElementsAre(live, RunId{3}, RunId{4}));
  EXPECT_EQ(FilesUnder(data, ".segment").size(), 3);
}

}  // namespace
}  // namespace shaderlog::daemon
