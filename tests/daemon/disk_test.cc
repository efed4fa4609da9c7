// The disk fills, ages and rots.
#include <sys/resource.h>

#include <filesystem>

#include "daemon/ingest/commit_limit.h"
#include "daemon/store/append.h"
#include "daemon/store/entry.h"
#include "lib/base/units.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

std::string FirstSegment(const std::string& data) { return FilesUnder(data, ".segment").at(0); }
std::string CatalogIn(const std::string& data) { return data + "/catalog.sqlite"; }

void RotBlockOfRecords(const std::string& segment, size_t index) {
  const std::string bytes = Contents(segment);
  std::vector<EntryPlace> blocks;
  for (const std::vector<Entry>& commit : ParseFile(bytes).commits) {
    for (const Entry& entry : commit) {
      if (entry.kind == EntryKind::kRecords) blocks.push_back(entry.place);
    }
  }
  Overwrite(segment, blocks.at(index).offset + blocks.at(index).size / 2, "rot");
}

using StoreFilesTest = StoreTest;

TEST_F(StoreFilesTest, TheCapHoldsWithinALiveRunAndQueriesSayWhatWasEvicted) {
  constexpr uint64_t kCap = 8 * kMiB;
  constexpr uint32_t kRecords = 1 << 16;  // They take about 260 KiB.
  Open({.max_bytes = kCap});
  RunProgram("old", 1, 100);
  LocalAgent agent = Agent();
  uint64_t most = 0;
  for (uint64_t dispatch = 0; dispatch < 36; ++dispatch) {
    agent.Dispatch(dispatch, kRecords);
    agent.Sync();
    most = std::max(most, BytesUnder(data));
  }
  EXPECT_LT(most, kCap * 101 / 100);
  constexpr uint64_t kFullWal = 2 * kMiB;  // It may just have been emptied.
  EXPECT_GT(BytesUnder(data + "/runs"), (kCap - kFullWal) * 9 / 10);

  LocalViewer viewer = Viewer();
  const std::vector<RunInfo> runs = viewer.Runs();
  EXPECT_EQ(runs.at(0).evicted, 100);
  EXPECT_EQ(runs.at(1).records, 36 * kRecords);
  EXPECT_EQ(viewer.Count(), runs[1].records - runs[1].evicted);
  EXPECT_THAT(viewer.Query({{"run", "1"}}).notices,
              ElementsAre(IsNotice("eviction", "none of the run's records")));
  EXPECT_THAT(viewer.Query({{"dispatch", "0"}}).notices,
              ElementsAre(IsNotice("eviction", "what is left starts")));
  EXPECT_THAT(viewer.Query({{"dispatch", "35"}, {"thread", "7"}}).notices, IsEmpty());
  EXPECT_THAT(viewer.Ask(QueryRequest{.last = 10}).notices, IsEmpty());

  const Answer tail = viewer.Ask(TailRequest{.filter = {{"thread", "7"}}, .after = 200});
  EXPECT_THAT(tail.notices, ElementsAre(IsNotice("eviction", "run 2")));

  Close();
  std::filesystem::remove(CatalogIn(data));
  Open({.max_bytes = kCap});
  const Answer rebuilt = Viewer().Query({{"dispatch", "35"}, {"thread", "7"}});
  EXPECT_EQ(rebuilt.records.size(), 1);
  EXPECT_EQ(rebuilt.runs.at(0).identity, runs[1].identity);
}

TEST_F(StoreFilesTest, ADamagedBlockIsReportedAndTheRestServed) {
  RunProgram("a", 3, 8192);
  RotBlockOfRecords(FirstSegment(data), 1);
  const Answer answer = Viewer().Query();
  EXPECT_EQ(answer.records.size(), 2 * 8192);
  EXPECT_THAT(answer.notices, ElementsAre(IsNotice("damage", "8,192 records")));

  Close();
  std::filesystem::remove(CatalogIn(data));
  Open();
  const Answer rebuilt = Viewer().Query();
  EXPECT_EQ(rebuilt.records, answer.records);
  EXPECT_THAT(rebuilt.runs.at(0).notices, ElementsAre(IsNotice("damage")));
}

TEST_F(StoreFilesTest, AScanLongEnoughToReadAheadKeepsItsOrderAndReportsDamage) {
  RunProgram("a", 90, 2000);
  const Terms terms{{"thread", "5,1999"}};
  std::vector<Record> wanted;
  for (uint64_t dispatch = 0; dispatch < 90; ++dispatch) {
    const std::vector<Record> all = FloodRecords(dispatch, 2000, 0, dispatch * 2000 + 1);
    wanted.insert(wanted.end(), {all[5], all[1999]});
  }
  EXPECT_EQ(Viewer().Query(terms).records, wanted);
  EXPECT_EQ(Viewer().Ask(QueryRequest{terms, Order::kThread, 150}).records,
            std::vector(wanted.begin() + 30, wanted.end()));

  RotBlockOfRecords(FirstSegment(data), 45);
  const Answer answer = Viewer().AskCount(terms);
  EXPECT_THAT(answer.counts, ElementsAre(178));
  EXPECT_THAT(answer.notices, ElementsAre(IsNotice("damage", "2,000 records")));
}

TEST_F(StoreFilesTest, ASegmentCutShortAsByAPowerCutKeepsItsWholeCommits) {
  LocalAgent agent = Agent();
  for (uint64_t dispatch = 0; dispatch < 2; ++dispatch) {
    agent.Dispatch(dispatch, 8192);
    agent.Sync();
  }
  Close();
  std::filesystem::resize_file(FirstSegment(data), Contents(FirstSegment(data)).size() - 10'000);
  Open();
  const Answer answer = Viewer().AskCount({});
  EXPECT_THAT(answer.counts, ElementsAre(8192));
  EXPECT_THAT(answer.runs.at(0).notices, ElementsAre(IsNotice("damage")));
}

TEST_F(StoreFilesTest, WorkersLeaveACommitUnfinishedForItsCaller) {
  EntryWriter entries(0);
  for (char fill = 0; fill < 40; ++fill) entries.Add(EntryKind::kRecords, std::string(100 * kKiB, fill));
  entries.Add(EntryKind::kProgress, "");
  const std::string path = data + "/commit";
  WorkerPool pool(2);
  {
    Append append(path, entries, &pool);
    EXPECT_TRUE(Eventually([&] { return Contents(path).size() > 3 * kMiB; }));
    EXPECT_THAT(ParseFile(Contents(path)).commits, IsEmpty());
    append.Finish();
    EXPECT_TRUE(Contents(path) == entries.bytes());
  }
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST(CommitLimit, GrowsInAFloodAndFallsAtOnceOnASlowDisk) {
  constexpr std::chrono::milliseconds kQuick{3}, kSlow{300};
  CommitLimit limit;
  limit.NoteCommit(/*was_full=*/false, kQuick);
  EXPECT_EQ(limit.bytes(), CommitLimit::kMinBytes);
  for (int i = 0; i < 10; ++i) limit.NoteCommit(/*was_full=*/true, kQuick);
  EXPECT_EQ(limit.bytes(), CommitLimit::kMaxBytes);
  limit.NoteCommit(/*was_full=*/true, kSlow);
  EXPECT_EQ(limit.bytes(), CommitLimit::kMinBytes);
}

class DiskTest : public DaemonTest {
 protected:
  // Writes past this size fail, as they do on a full disk.
  void LimitFiles(rlim_t bytes) const {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(daemon->pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  }
};

TEST_F(DiskTest, OldRecordsAreEvictedEvenFromARunThatNeverPauses) {
  Restart({"--max-age", "1s"});
  SocketAgent agent = Agent();
  SocketViewer viewer = Viewer();
  uint64_t dispatch = 0;
  EXPECT_TRUE(Eventually([&] {
    agent.Dispatch(dispatch, 1);
    ++dispatch;
    agent.Sync();
    return viewer.Runs().at(0).evicted != 0;
  }));
  EXPECT_EQ(viewer.Count({{"dispatch", "0"}}), 0);
  EXPECT_TRUE(Eventually([&] { return FilesUnder(data + "/runs", "").empty(); }));

  Kill();
  Start();
  SocketAgent resumed = Agent();
  EXPECT_EQ(resumed.welcome.committed(), agent.sent);
  resumed.Dispatch(dispatch, 1);
  resumed.Finish();
  const Answer answer = Viewer().Query();
  EXPECT_EQ(answer.records.size(), 1);
  EXPECT_EQ(answer.runs.at(0).evicted, dispatch);
}

TEST_F(DiskTest, AFullDiskDropsCountsAndRecovers) {
  SocketAgent agent = Agent();
  agent.Dispatch(0, 10'000);
  agent.Sync();
  LimitFiles(Contents(FirstSegment(data)).size() + 1000);
  agent.Send(DefinitionList{.sites = {{SiteId{6}, kComputeShader, 6}}});
  agent.Dispatch(1, 16'384);
  agent.Sync();
  EXPECT_EQ(Viewer().Runs().at(0).lost_daemon, 16'384);
  EXPECT_EQ(Viewer().Count(), 10'000);

  LimitFiles(RLIM_INFINITY);
  agent.Send(ToBatch(std::vector<Record>{{.site = SiteId{6}}}));
  agent.Finish();
  Restart();
  const Answer answer = Viewer().Query();
  EXPECT_EQ(answer.records.size(), 10'001);
  EXPECT_EQ(answer.runs.at(0).records + answer.runs.at(0).lost(), 26'385);
  EXPECT_TRUE(answer.runs.at(0).complete());
}

TEST_F(DiskTest, ADiskThatFillsInTheMiddleOfAFloodLeavesOnlyWholeCommits) {
  constexpr uint32_t kRecords = 3 << 20;  // They take 12 MiB, so workers write several commits.
  LimitFiles(9 * kMiB);
  SocketAgent agent = Agent();
  agent.Dispatch(0, kRecords);
  agent.Sync();
  LimitFiles(RLIM_INFINITY);
  agent.Finish();
  Stop();
  std::filesystem::remove(CatalogIn(data));
  Start();
  const Answer answer = Viewer().AskCount({});
  const RunInfo& run = answer.runs.at(0);
  EXPECT_GT(run.records, 0);
  EXPECT_GT(run.lost_daemon, 0);
  EXPECT_EQ(answer.counts.at(0) + run.lost_daemon, kRecords);
  EXPECT_THAT(run.notices, ElementsAre(IsNotice("store")));
}

TEST_F(DiskTest, ARunThatLivedAndEndedOnAFullDiskIsSavedLater) {
  LimitFiles(0);
  RunProgram("a", 2, 10);
  LimitFiles(RLIM_INFINITY);
  Restart();
  const RunInfo run = Viewer().Runs().at(0);
  EXPECT_EQ(run.lost_daemon, 20);
  EXPECT_EQ(run.state, RunState::kExited);
}

TEST_F(DiskTest, ADamagedCatalogIsRebuiltFromTheSegments) {
  RunProgram("a", 3, 5000);
  RunProgram("b", 2, 10);
  const Answer before = Viewer().Query({{"run", "all"}});
  const Answer dispatches = Viewer().Dispatches({{"run", "all"}});
  ASSERT_EQ(before.records.size(), 15'020);
  ASSERT_EQ(dispatches.dispatches.size(), 5);
  for (const uint64_t offset : {0, 100, 8192, 12288, 28672}) {
    Stop();
    Overwrite(CatalogIn(data), offset, std::string(3000, '\x55'));
    Start();
    const Answer after = Viewer().Query({{"run", "all"}});
    EXPECT_EQ(after.runs, before.runs);
    EXPECT_EQ(after.records, before.records);
    EXPECT_EQ(Viewer().Dispatches({{"run", "all"}}).dispatches, dispatches.dispatches);
  }
  EXPECT_THAT(Contents(log), HasSubstr("rebuilding"));
}

TEST_F(DiskTest, AStoreFromANewerVersionIsRefusedUntouched) {
  RunProgram("a", 1, 10);
  Kill();
  Overwrite(data + "/format", 0, "shaderlog store format 2");
  const auto everything = [&] {
    std::map<std::string, std::string> files;
    for (const std::string& path : FilesUnder(data, "")) files[path] = Contents(path);
    return files;
  };
  const auto before = everything();
  EXPECT_THAT(RunToEnd(Arguments()), testing::Pair(1, HasSubstr("format 2, from a newer shaderlog")));
  EXPECT_TRUE(everything() == before);
}

TEST_F(DiskTest, DeletingFreesARunAndItsNumbersAreNeverReused) {
  RunProgram("a", 1, 10);
  RunProgram("b", 1, 100'000);
  EXPECT_EQ(Viewer().Delete({{"run", "last"}}).at(0).id, RunId{2});
  EXPECT_LT(BytesUnder(data + "/runs"), 2000);
  EXPECT_THAT([&] { Viewer().Query({{"run", "2"}}); }, IsRefused("no run 2 any more"));

  Stop();
  std::filesystem::remove(CatalogIn(data));
  Start();
  RunProgram("c", 1, 1);
  const Answer answer = Viewer().Query();
  EXPECT_EQ(answer.runs.at(0).id, RunId{3});
  EXPECT_EQ(answer.records.at(0).position, 100'011);
}

TEST_F(DiskTest, DeletingNeedsWholeNamedRunsThatHaveEnded) {
  RunProgram("a", 1, 10);
  const SocketAgent live = Agent("b");
  SocketViewer viewer = Viewer();
  EXPECT_THAT([&] { viewer.Delete({}); }, IsRefused("--run"));
  EXPECT_THAT(([&] { viewer.Delete({{"run", "1"}, {"thread", "1"}}); }), IsRefused("whole runs"));
  EXPECT_THAT([&] { viewer.Delete({{"run", "all"}}); }, IsRefused("run 2 is still running"));
  EXPECT_EQ(viewer.Runs().size(), 2);
}

}  // namespace
}  // namespace shaderlog::daemon
