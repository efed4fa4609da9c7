#include "daemon/store/catalog.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "daemon/common/log.h"
#include "lib/base/file.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {
namespace {

constexpr uint64_t kMaxWalBytes = 2 * kMiB;
constexpr uint64_t kMaxSigned = std::numeric_limits<int64_t>::max();

uint64_t Number(RunId run) { return static_cast<uint64_t>(run); }

uint64_t SizeOf(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_size : 0;
}

// "min_position, max_position, min_dispatch, ..."
std::string RangeColumns(size_t fields) {
  std::vector<std::string> columns;
  for (const std::string_view name : std::span(kFieldNames.names).first(fields)) {
    columns.push_back(fmt::format("min_{0}, max_{0}", name));
  }
  return Join(columns, ", ");
}

// The first release checks for a table named "blocks". Finding none, it rebuilds a catalog that it couldn't
// use.
std::string Schema() {
  return fmt::format(R"(
      PRAGMA auto_vacuum = FULL;
      PRAGMA user_version = 1;
      PRAGMA journal_mode = WAL;
      BEGIN;
      CREATE TABLE runs (run INTEGER PRIMARY KEY, progress BLOB);
      CREATE TABLE definitions (run, list BLOB);
      CREATE INDEX definitions_by_run ON definitions (run);
      CREATE TABLE segments (run, segment, bytes, records, preceded_by, begun, modified,
                             PRIMARY KEY (run, segment)) WITHOUT ROWID;
      CREATE TABLE block_index (run, kind, segment, start, bytes, row_count, {}, time_key, thread_key,
                                PRIMARY KEY (run, kind, max_position)) WITHOUT ROWID;
      CREATE INDEX blocks_by_segment ON block_index (run, segment);
      CREATE INDEX blocks_by_time_key ON block_index (run, time_key) WHERE kind = 0;
      CREATE INDEX blocks_by_thread_key ON block_index (run, thread_key) WHERE kind = 0;
      COMMIT;)",
                     RangeColumns(kFieldCount));
}

// Whether the header has neither room for checksums nor a version. No single flipped bit can make it so.
bool IsOutdated(const std::string& path) {
  constexpr size_t kReservedBytesOffset = 20;
  constexpr size_t kUserVersionOffset = 63;  // Of its lowest byte.
  if (SizeOf(path) <= kUserVersionOffset) return false;
  const std::string header = ReadAt(OpenFile(path, O_RDONLY), 0, kUserVersionOffset + 1);
  return header.at(kReservedBytesOffset) == 0 && header.at(kUserVersionOffset) == 0;
}

// The results compare as the keys do. Each part is its length, and then its bytes from the highest on.
std::string KeyBytes(const SortKey& key) {
  std::string bytes;
  for (const uint64_t part : key) {
    const int length = (static_cast<int>(std::bit_width(part)) + 7) / 8;
    bytes += static_cast<char>(length);
    for (int i = length - 1; i >= 0; --i) bytes += static_cast<char>(part >> (8 * i));
  }
  return bytes;
}

std::string KeyLiteral(const SortKey& key) {
  std::string literal = "x'";
  for (const char byte : KeyBytes(key)) literal += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return literal + "'";
}

// Returns SQL that tests whether a block's range meets `wanted`. SQLite's numbers are signed, and ours
// aren't.
std::string Meets(std::string_view field, Interval wanted) {
  std::string test = fmt::format("max_{} NOT BETWEEN 0 AND {}", field,
                                 static_cast<int64_t>(std::min(wanted.first, kMaxSigned)) - 1);
  if (wanted.last > kMaxSigned) return test;
  return fmt::format("min_{} BETWEEN 0 AND {} AND {}", field, wanted.last, test);
}

// Its parameters are the run, the first and the last position, and the limit.
std::string SearchSql(const BlockSearch& search) {
  std::string wanted = fmt::format("run = ?1 AND kind = {}", static_cast<int>(search.kind));
  std::string index;
  std::string order = "max_position";
  if (const std::optional<KeyRange>& keys = search.last_keys) {
    const std::string_view key = keys->order == Order::kTime ? "time_key" : "thread_key";
    wanted += fmt::format(" AND {} BETWEEN {} AND {} AND max_position >= ?2", key, KeyLiteral(keys->first),
                          KeyLiteral(keys->last));
    index = fmt::format("INDEXED BY blocks_by_{}", key);
    order = fmt::format("{} DESC", key);
  } else {
    // A run's blocks don't overlap in position, so the first one to reach ?3 ends the scan.
    wanted += fmt::format(R"( AND max_position BETWEEN ?2 AND coalesce(
        (SELECT min(max_position) FROM block_index WHERE {} AND max_position >= ?3), ?3))",
                          wanted);
  }
  for (const auto& [field, intervals] : search.constraints) {
    std::vector<std::string> tests;
    tests.reserve(intervals.size());
    for (const Interval& interval : intervals) tests.push_back(Meets(kFieldNames[field], interval));
    wanted += fmt::format(" AND ({})", Join(tests, " OR "));
  }
  return fmt::format(R"(
      SELECT segment, start, bytes, row_count, {} FROM block_index {}
      WHERE {} AND min_position <= ?3 ORDER BY {} LIMIT ?4)",
                     RangeColumns(kSortFieldCount), index, wanted, order);
}

BlockRef BlockAt(const Statement& row) {
  BlockRef block{.rows = static_cast<uint32_t>(row.Number(3)),
                 .segment = row.Number(0),
                 .place = {row.Number(1), static_cast<uint32_t>(row.Number(2))}};
  int column = 4;
  for (Interval& range : block.bounds.ranges) {
    range = {row.Number(column), row.Number(column + 1)};
    column += 2;
  }
  return block;
}

void InsertBlock(Database& database, RunId run, uint64_t segment, const IndexedBlock& block) {
  std::vector<SqlValue> values = {
      Number(run),        static_cast<uint64_t>(block.kind), segment,
      block.place.offset, uint64_t{block.place.size},        uint64_t{block.rows}};
  for (const Interval& range : block.bounds.ranges) values.insert(values.end(), {range.first, range.last});
  const std::string time_key = KeyBytes(LastKey(Order::kTime, block.bounds));
  const std::string thread_key = KeyBytes(LastKey(Order::kThread, block.bounds));
  values.insert(values.end(), {time_key, thread_key});
  static const std::string sql = fmt::format("INSERT OR REPLACE INTO block_index VALUES ({})",
                                             Join(std::vector<std::string_view>(values.size(), "?"), ","));
  database.Run(sql, values);
}

std::vector<StoredRun> SelectRuns(Database& database) {
  std::map<uint64_t, StoredRun> runs;
  for (Statement row = database.Select("SELECT run, progress FROM runs"); row.Step();) {
    runs.emplace(row.Number(0), StoredRun{DecodeProgress(row.Bytes(1), {})});
  }
  for (Statement row = database.Select("SELECT * FROM segments ORDER BY run, segment"); row.Step();) {
    const auto run = runs.find(row.Number(0));
    if (run == runs.end()) continue;
    run->second.segments.push_back(
        {row.Number(1), row.Number(2), row.Number(3), row.Number(4), row.Number(5), row.Number(6)});
  }
  std::vector<StoredRun> list;
  list.reserve(runs.size());
  for (auto& [id, run] : runs) list.push_back(std::move(run));
  return list;
}

void SaveProgress(Database& database, const Progress& progress) {
  database.Run("INSERT OR REPLACE INTO runs VALUES (?, ?)",
               {Number(progress.run.id), EncodeProgress(progress, Form::kFull)});
}

void DeleteContents(Database& database, RunId run) {
  for (const std::string_view table : {"definitions", "segments", "block_index"}) {
    database.Run(fmt::format("DELETE FROM {} WHERE run = ?", table), {Number(run)});
  }
}

void LogDamage(const DatabaseDamaged& error) {
  LogWarning("{}; rebuilding it from the segments", error.what());
}

}  // namespace

template <typename Work>
auto Catalog::NotingDamage(const Work& work) const {
  try {
    return work();
  } catch (const DatabaseDamaged& error) {
    LogDamage(error);
    is_damaged_ = true;
    throw;
  }
}

template <typename Work>
auto Catalog::Read(const Work& work) const {
  const MutexLock lock(reader_mutex_);
  if (is_damaged_ || !reader_) Fail<DatabaseDamaged>("{} has yet to be rebuilt", path_);
  Database& reader = *reader_;
  auto result = NotingDamage([&] { return work(reader); });
  // The writer may have put it off for this read. The next read mustn't be in the way as well.
  if (is_checkpoint_due_) {
    const MutexLock writing(writer_mutex_);
    try {
      CheckpointIfDue();
    } catch (const Error&) {
      // The result is good all the same, and the next write reports the trouble.
    }
  }
  return result;
}

template <typename Work>
void Catalog::Write(const Work& work) {
  const MutexLock lock(writer_mutex_);
  if (!writer_) Fail<DatabaseDamaged>("{} has yet to be rebuilt", path_);
  if (SizeOf(path_ + "-wal") > kMaxWalBytes) is_checkpoint_due_ = true;
  CheckpointIfDue();
  Database& writer = *writer_;
  NotingDamage([&] { writer.Transact([&] { work(writer); }); });
  MeasureFiles();
}

Catalog::Catalog(std::string path) : path_(std::move(path)) {
  if (SizeOf(path_) == 0 || IsOutdated(path_)) return;
  const MutexLock reading(reader_mutex_);
  const MutexLock writing(writer_mutex_);
  try {
    Connect();
    // The first release rebuilds a catalog in place, without this table or the fields that runs have gained.
    if (reader_) reader_->RunScript("SELECT 1 FROM block_index LIMIT 0");
    is_damaged_ = false;
  } catch (const DatabaseDamaged& error) {
    LogDamage(error);  // The owner finds it out with its first read.
  }
}

void Catalog::Connect() {
  const bool is_new = SizeOf(path_) == 0;
  Database writer(path_, Database::Pages::kChecksummed);
  if (is_new) writer.RunScript(Schema());
  writer.RunScript("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA temp_store = MEMORY");
  reader_.emplace(path_, Database::Pages::kChecksummed).RunScript("PRAGMA cache_size = -32768");
  writer_ = std::move(writer);
  MeasureFiles();
}

void Catalog::Rebuild(const std::function<void()>& fill) {
  {
    const MutexLock reading(reader_mutex_);
    const MutexLock writing(writer_mutex_);
    is_damaged_ = true;
    reader_.reset();
    writer_.reset();
    for (const char* suffix : {"", "-wal", "-journal"}) unlink((path_ + suffix).c_str());
    Connect();
  }
  fill();
  is_damaged_ = false;
}

std::vector<StoredRun> Catalog::LoadOutdatedRuns() const try {
  if (!IsOutdated(path_)) return {};
  Database database(path_);
  return SelectRuns(database);
} catch (const SystemError&) {
  throw;
} catch (const Error& error) {
  LogWarning("{}", error.what());
  return {};
}

std::vector<StoredRun> Catalog::LoadRuns() const { return Read(SelectRuns); }

Definitions Catalog::LoadDefinitions(RunId run) const {
  return Read([&](Database& reader) {
    Definitions definitions;
    Statement row = reader.Select("SELECT list FROM definitions WHERE run = ? ORDER BY rowid", {Number(run)});
    while (row.Step()) definitions.Add(DecodeDefinitions(row.Bytes(0)));
    return definitions;
  });
}

std::vector<BlockRef> Catalog::FindBlocks(RunId run, const BlockSearch& search) const {
  const std::string sql = SearchSql(search);
  return Read([&](Database& reader) {
    std::vector<BlockRef> blocks;
    Statement row = reader.Select(sql, {Number(run), search.positions.first,
                                        std::min(search.positions.last, kMaxSigned), search.limit});
    while (row.Step()) blocks.push_back(BlockAt(row));
    return blocks;
  });
}

void Catalog::Add(const Progress& progress, const IndexUpdate& update,
                  const std::function<void()>& await_blocks) {
  const uint64_t run = Number(progress.run.id);
  const Segment& segment = update.segment;
  Write([&](Database& writer) {
    SaveProgress(writer, progress);
    writer.Run("INSERT OR REPLACE INTO segments VALUES (?, ?, ?, ?, ?, ?, ?)",
               {run, segment.number, segment.bytes, segment.records, segment.preceded_by, segment.begun,
                segment.modified});
    if (update.restates_definitions) writer.Run("DELETE FROM definitions WHERE run = ?", {run});
    for (const std::string& list : update.definitions) {
      writer.Run("INSERT INTO definitions VALUES (?, ?)", {run, list});
    }
    for (const IndexedBlock& block : update.blocks)
      InsertBlock(writer, progress.run.id, segment.number, block);
    await_blocks();
  });
}

void Catalog::RemoveSegment(RunId run, uint64_t segment) {
  Write([&](Database& writer) {
    writer.Run("DELETE FROM segments WHERE run = ? AND segment = ?", {Number(run), segment});
    writer.Run("DELETE FROM block_index INDEXED BY blocks_by_segment WHERE run = ? AND segment = ?",
               {Number(run), segment});
  });
}

void Catalog::RemoveContents(const Progress& progress) {
  Write([&](Database& writer) {
    SaveProgress(writer, progress);
    DeleteContents(writer, progress.run.id);
  });
}

void Catalog::RemoveRun(RunId run) {
  Write([&](Database& writer) {
    writer.Run("DELETE FROM runs WHERE run = ?", {Number(run)});
    DeleteContents(writer, run);
  });
}

void Catalog::Checkpoint() {
  const MutexLock lock(writer_mutex_);
  is_checkpoint_due_ = true;
  CheckpointIfDue();
}

void Catalog::CheckpointIfDue() const {
  if (!is_checkpoint_due_ || !writer_) return;
  Database& writer = *writer_;
  is_checkpoint_due_ = !NotingDamage([&] { return writer.TryCheckpoint(); });
  MeasureFiles();
}

void Catalog::MeasureFiles() const { disk_bytes_ = SizeOf(path_) + SizeOf(path_ + "-wal"); }

}  // namespace shaderlog::daemon
