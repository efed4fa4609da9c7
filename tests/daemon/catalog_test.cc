// The catalog rots, and is slow to read and to write.
#include <sqlite3.h>
#include <unistd.h>

#include <filesystem>
#include <future>
#include <latch>
#include <numeric>
#include <random>

#include "daemon/store/page_checksums.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

// A thread may set this to be called before each of its reads of a database, and each of its unlinks.
thread_local std::function<void()> before_disk_access;

ssize_t ObservedRead(int fd, void* data, size_t size, off_t offset) {
  if (before_disk_access) before_disk_access();
  return pread(fd, data, size, offset);
}

// Runs work on another thread, and holds it in its first access to the disk, as a slow disk would.
class StalledWork {
 public:
  explicit StalledWork(const std::function<void()>& work)
      : done_(std::async(std::launch::async, [this, work] {
          before_disk_access = [this] {
            has_stalled_ = true;
            resume_.wait();
          };
          work();
        })) {
    EXPECT_TRUE(Eventually([&] { return has_stalled_.load(); }));
  }
  StalledWork(const StalledWork&) = delete;
  StalledWork& operator=(const StalledWork&) = delete;
  ~StalledWork() { done_.wait(); }

  // Returns whether `other` ends while the work is held. Then it lets both finish.
  bool Lets(const std::function<void()>& other) {
    std::future<void> ended = std::async(std::launch::async, other);
    const bool has_ended = ended.wait_for(std::chrono::seconds(60)) == std::future_status::ready;
    resume_.count_down();
    ended.get();
    return has_ended;
  }

 private:
  std::atomic<bool> has_stalled_ = false;
  std::latch resume_{1};
  std::future<void> done_;
};

class CatalogTest : public StoreTest {
 protected:
  using Files = std::map<std::string, std::string>;

  static void SetUpTestSuite() { ObserveReads(reinterpret_cast<sqlite3_syscall_ptr>(ObservedRead)); }
  static void TearDownTestSuite() { ObserveReads(nullptr); }
  static void ObserveReads(sqlite3_syscall_ptr read) {
    sqlite3_vfs* vfs = sqlite3_vfs_find("unix");
    for (const char* name : {"pread", "pread64"}) vfs->xSetSystemCall(vfs, name, read);
  }

  // Each dispatch gets a block of its own, since a notice keeps it out of the journal.
  void LogBlocks(const std::string& uuid, uint64_t blocks) {
    LocalAgent agent = Agent(uuid);
    for (uint64_t dispatch = 0; dispatch < blocks; ++dispatch) {
      agent.Dispatch(dispatch, 2);
      agent.Send(Notice{"format", "the same each time"});
      agent.Sync();
    }
    agent.Finish();
  }

  // Runs that are emptied, deleted, ended and still running. One has enough blocks to need interior pages.
  void MakeHistory() {
    RunProgram("emptied", 1, 5);
    Open({.max_bytes = 1});
    Open();
    RunProgram("deleted", 1, 5);
    LogBlocks("long", 40);
    Open();
    store->Delete(std::array{store->runs().FindByUuid("deleted")});
    RunProgram("short", 2, 3);
    LocalAgent live = Agent("live");
    for (uint64_t dispatch = 0; dispatch < 2; ++dispatch) {
      live.Dispatch(dispatch, 1);
      live.Sync();
    }
  }

  // These use every table and index.
  auto Answers() {
    LocalViewer viewer = Viewer();
    const Terms all{{"run", "all"}};
    const Answer whole = viewer.Query(all);
    std::vector<std::string> formats;
    for (const auto& [run, definitions] : whole.definitions) {
      for (const std::string& list : EncodeDefinitions(definitions, {})) formats.push_back(list);
    }
    return std::tuple(viewer.Runs(), whole.records, whole.notices, formats, viewer.Dispatches(all).dispatches,
                      viewer.Count({{"run", "all"}, {"dispatch", "7..30"}, {"thread", "1"}}),
                      viewer.Ask(QueryRequest{all, Order::kTime, 80}).records,
                      viewer.Ask(QueryRequest{all, Order::kThread, 80}).records);
  }

  Files ReadFiles() const {
    Files files;
    for (const std::string& path : FilesUnder(data, "")) files[path] = Contents(path);
    return files;
  }

  void RestoreFiles(const Files& files) {
    Close();
    for (const std::string& path : FilesUnder(data, "")) {
      const auto file = files.find(path);
      if (file == files.end()) std::filesystem::remove(path);
      if (file != files.end()) std::filesystem::resize_file(path, file->second.size());
    }
    for (const auto& [path, bytes] : files) Overwrite(path, 0, bytes);
  }

  void FlipBit(const std::string& path, uint64_t offset) { FlipBit(path, offset, random() % 8); }

  static void FlipBit(const std::string& path, uint64_t offset, uint64_t bit) {
    Overwrite(path, offset, {static_cast<char>(Contents(path).at(offset) ^ (1 << bit))});
  }

  // `choose` gets the catalog's bytes. Each bit that it names is flipped while the store is closed, and again
  // while it is open.
  void ExpectFlipsChangeNoAnswer(const std::function<std::vector<uint64_t>(const std::string&)>& choose) {
    MakeHistory();
    const auto right = Answers();
    ASSERT_EQ(std::get<0>(right).size(), 4);
    ASSERT_EQ(std::get<0>(right)[0].evicted, 5);
    ASSERT_EQ(std::get<1>(right).size(), 88);
    Close();
    const Files files = ReadFiles();
    const std::vector<uint64_t> bits = choose(files.at(catalog));
    RecordProperty("bits", static_cast<int>(bits.size()));
    for (const uint64_t bit : bits) {
      for (const bool is_open : {false, true}) {
        SCOPED_TRACE(fmt::format("bit {} of {} catalog", bit, is_open ? "an open" : "a closed"));
        RestoreFiles(files);
        if (is_open) Open();
        FlipBit(catalog, bit / 8, bit % 8);
        if (!is_open) Open();
        ASSERT_EQ(Answers(), right);
      }
    }
  }

  // Returns an offset in each page. It is that of a byte in use, unless the page has none.
  std::vector<uint64_t> OffsetInEachPage(const std::string& bytes, uint64_t first, uint64_t stride) {
    std::vector<uint64_t> offsets;
    for (uint64_t page = first; page < bytes.size(); page += stride) {
      std::vector<uint64_t> used;
      for (uint64_t offset = page; offset < page + stride; ++offset) {
        if (bytes[offset] != 0) used.push_back(offset);
      }
      offsets.push_back(used.at(random() % used.size()));
    }
    return offsets;
  }

  // Counts the pages that `work` reads from a catalog that has just been opened.
  int CountReads(const std::function<void()>& work) {
    Open();
    int reads = 0;
    before_disk_access = [&] { ++reads; };
    work();
    before_disk_access = nullptr;
    return reads;
  }

  const std::string catalog = data + "/catalog.sqlite";
  const std::string wal = catalog + "-wal";
  std::mt19937 random{14};  // NOLINT(cert-msc*): it must flip the same bits each time.
};

TEST_F(CatalogTest, AFlippedBitInAnyPageChangesNoAnswer) {
  ExpectFlipsChangeNoAnswer([&](const std::string& bytes) {
    std::vector<uint64_t> bits = OffsetInEachPage(bytes, 0, kPageBytes);
    // The header's page size, versions, reserved bytes, page count and user version.
    bits.insert(bits.end(), {16, 17, 18, 20, 31, 63});
    for (uint64_t& bit : bits) bit = 8 * bit + random() % 8;
    bits.insert(bits.end(),
                {8 * 20 + 3, 8 * 63});  // Each of these leaves one sign of a catalog without checksums.
    return bits;
  });
}

// tests/extended runs it. SQLite acts on the header before it has read a whole page, so all of that is tried.
TEST_F(CatalogTest, DISABLED_ManyFlippedBitsChangeNoAnswer) {
  ExpectFlipsChangeNoAnswer([&](const std::string& bytes) {
    constexpr size_t kHeaderBits = 800;
    std::vector<uint64_t> bits(kHeaderBits);
    std::iota(bits.begin(), bits.end(), 0);
    for (int round = 0; round < 20; ++round) {
      for (const uint64_t offset : OffsetInEachPage(bytes, 0, kPageBytes))
        bits.push_back(8 * offset + random() % 8);
      for (int i = 0; i < 5; ++i) bits.push_back(random() % (8 * bytes.size()));
    }
    return bits;
  });
}

TEST_F(CatalogTest, AFlippedBitInTheLogOfAKilledDaemonChangesNoAnswer) {
  constexpr uint64_t kWalHeader = 32, kFrameHeader = 24, kFrame = kFrameHeader + kPageBytes;
  MakeHistory();
  const auto right = Answers();
  const Files files = ReadFiles();
  ASSERT_GT(files.at(wal).size(), 10 * kFrame);
  std::vector<uint64_t> offsets = {3, 10, 17, 30};
  for (const uint64_t offset : OffsetInEachPage(files.at(wal), kWalHeader, kFrame)) {
    const uint64_t frame = offset - (offset - kWalHeader) % kFrame;
    offsets.push_back(random() % 2 == 0 ? offset : frame + random() % kFrameHeader);
  }
  RecordProperty("bits", static_cast<int>(offsets.size()));
  for (const uint64_t offset : offsets) {
    RestoreFiles(files);
    FlipBit(wal, offset);
    Open();
    ASSERT_EQ(Answers(), right) << "byte " << offset;
  }
}

TEST_F(CatalogTest, ACommitThatMeetsDamageLosesNothing) {
  MakeHistory();
  Open();
  for (uint64_t offset = 0; offset < Contents(catalog).size(); offset += kPageBytes)
    FlipBit(catalog, offset + 2000);
  LocalAgent live = Agent("live");
  live.Dispatch(2, 1);
  live.Finish();
  for (int opened = 0; opened < 2; ++opened) {
    EXPECT_EQ(Viewer().Count({{"run", "all"}}), 89);
    EXPECT_EQ(Viewer().Runs().back().lost(), 0);
    EXPECT_THAT(Viewer().Runs().back().notices, IsEmpty());
    Open();
  }
}

TEST_F(CatalogTest, ARepairKeepsTheJournalOfARunThatIsThenKilled) {
  MakeHistory();
  const auto right = Answers();
  Open();
  for (uint64_t offset = 0; offset < Contents(catalog).size(); offset += kPageBytes)
    FlipBit(catalog, offset + 2000);
  EXPECT_EQ(Answers(), right);
  Open();
  EXPECT_EQ(Answers(), right);
}

TEST_F(CatalogTest, AnUndamagedCatalogIsNotRebuilt) {
  MakeHistory();
  RestoreFiles(ReadFiles());
  const std::string second_name = folder / "catalog";
  std::filesystem::create_hard_link(catalog, second_name);
  Open();
  Answers();
  store->Delete(std::array{store->runs().FindByUuid("long")});
  Open();
  EXPECT_TRUE(std::filesystem::equivalent(catalog, second_name));
}

TEST_F(CatalogTest, ARunThatOnlyTheFirstReleasesCatalogListsIsKept) {
  MakeHistory();
  const auto right = Answers();
  const std::string emptied = EncodeProgress(*store->runs().FindByUuid("emptied"), Form::kFull);
  Close();
  for (const std::string& path : {catalog, data + "/emptied"}) ASSERT_TRUE(std::filesystem::remove(path));
  {
    Database released(catalog);
    released.RunScript("CREATE TABLE runs (run, progress); CREATE TABLE segments (run, segment)");
    released.Run("INSERT INTO runs VALUES (1, ?)", {emptied});
  }
  for (int rebuilds = 0; rebuilds < 2; ++rebuilds) {
    Open();
    EXPECT_EQ(Answers(), right);
    Close();
    std::filesystem::remove(catalog);
  }
}

TEST_F(CatalogTest, ASlowSearchHoldsUpNoCommitAndOnlyDelaysTheCheckpoint) {
  LogBlocks("a", 3);
  Open();
  {
    StalledWork search([&] { EXPECT_EQ(store->FindBlocks(RunId{1}, {}).size(), 3); });
    EXPECT_TRUE(search.Lets([&] {
      LogBlocks("b", 150);
      EXPECT_GT(std::filesystem::file_size(wal), 3 * kMiB);
    }));
  }
  EXPECT_EQ(std::filesystem::file_size(wal), 0);
  EXPECT_EQ(Viewer().Count(), 300);
}

TEST_F(CatalogTest, ASlowDeletionHoldsUpNoCommit) {
  RunProgram("a", 1, 10);
  {
    StalledWork deletion([&] { store->Delete(store->runs().Read().runs); });
    EXPECT_TRUE(deletion.Lets([&] { RunProgram("b", 1, 20); }));
  }
  EXPECT_THAT(FilesUnder(data, ".segment"), ElementsAre(HasSubstr("runs/2-")));
  EXPECT_EQ(Viewer().Count({{"run", "all"}}), 20);
}

TEST_F(CatalogTest, TheLastRecordsCostTheSameHoweverLongTheHistory) {
  const auto count_reads = [&] {
    std::vector<int> reads;
    for (const Request& request :
         std::vector<Request>{QueryRequest{{{"run", "all"}}, Order::kTime, 10},
                              QueryRequest{{}, Order::kThread, 10}, TailRequest{.last = 10}})
      reads.push_back(CountReads([&] { EXPECT_EQ(Viewer().Ask(request).records.size(), 10); }));
    return reads;
  };
  LogBlocks("first", 60);
  const std::vector<int> before = count_reads();
  for (int i = 0; i < 100; ++i) RunProgram(std::to_string(i), 1, 1);
  LogBlocks("last", 600);
  const std::vector<int> after = count_reads();
  const int whole_run = CountReads([&] { Viewer().Count(); });
  for (size_t i = 0; i < before.size(); ++i) {
    EXPECT_LE(after[i], before[i] + 5) << "request " << i;  // Trees have grown taller.
    EXPECT_LT(after[i], whole_run) << "request " << i;
  }
}

TEST_F(CatalogTest, TheLastRecordsAreFoundAmongBlocksInAnyOrder) {
  LocalAgent agent = Agent();
  for (int block = 0; block < 330; ++block) {
    const auto threads = static_cast<uint32_t>(random());
    agent.Send(Flood(random() % 300, 1 + threads % 3, threads / 3 % 4));
    if (block % 2 == 0) agent.Send(Flood(random() % 300, 1));
    if (block < 320) agent.Send(Notice{"format", "the last few stay in the journal"});
    agent.Sync();
  }
  for (const Order order : {Order::kTime, Order::kThread}) {
    for (const Terms& terms : {Terms{}, Terms{{"thread", "5"}}}) {
      const std::vector<Record> all = Viewer().Ask(QueryRequest{terms, order}).records;
      for (const size_t last : {0, 1, 10, 90, 700, 5000}) {
        EXPECT_EQ(Viewer().Ask(QueryRequest{terms, order, last}).records,
                  std::vector(all.end() - std::min(last, all.size()), all.end()))
            << last;
      }
    }
  }
}

}  // namespace

// The linker sends the store's calls of unlink here.
// NOLINTBEGIN(*-reserved-identifier, cert-dcl*, readability-identifier-naming)
extern "C" int __real_unlink(const char* path);
extern "C" int __wrap_unlink(const char* path) {
  if (before_disk_access) before_disk_access();
  return __real_unlink(path);
}
// NOLINTEND(*-reserved-identifier, cert-dcl*, readability-identifier-naming)

}  // namespace shaderlog::daemon
