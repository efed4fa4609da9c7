#include "daemon/store/catalog.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/common/log.h"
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

std::string Schema() {
  return fmt::format(R"(
      PRAGMA auto_vacuum = FULL;
      PRAGMA journal_mode = WAL;
      BEGIN;
      CREATE TABLE runs (run INTEGER PRIMARY KEY, progress BLOB);
      CREATE TABLE definitions (run, list BLOB);
      CREATE INDEX definitions_by_run ON definitions (run);
      CREATE TABLE segments (run, segment, bytes, records, preceded_by, begun, modified,
                             PRIMARY KEY (run, segment)) WITHOUT ROWID;
      CREATE TABLE blocks (run, kind, segment, start, bytes, row_count, {},
                           PRIMARY KEY (run, kind, max_position)) WITHOUT ROWID;
      CREATE INDEX blocks_by_segment ON blocks (run, segment);
      COMMIT;)",
                     RangeColumns(kFieldCount));
}

void CheckIntegrity(Database& database) {
  Statement check = database.Select("PRAGMA quick_check(1)");
  if (!check.Step() || check.Bytes(0) != "ok") Fail("it fails SQLite's check");
  database.Select(fmt::format("SELECT {} FROM blocks", RangeColumns(kFieldCount)));
  for (Statement row = database.Select("SELECT progress FROM runs"); row.Step();)
    DecodeProgress(row.Bytes(0), {});
  for (Statement row = database.Select("SELECT list FROM definitions LIMIT 1"); row.Step();) {
    DecodeDefinitions(row.Bytes(0));
  }
}

Database OpenOrCreate(const std::string& path) {
  try {
    if (SizeOf(path) != 0) {
      Database database(path);
      CheckIntegrity(database);
      return database;
    }
  } catch (const SystemError&) {
    throw;
  } catch (const Error& error) {
    LogWarning("rebuilding {} from the segments: {}", path, error.what());
  }
  for (const char* suffix : {"-wal", "-journal", ""}) unlink((path + suffix).c_str());
  Database database(path);
  database.RunScript(Schema());
  return database;
}

// Returns SQL that tests whether a block's range meets `wanted`. SQLite's numbers are signed, and ours
// aren't.
std::string Meets(std::string_view field, Interval wanted) {
  std::string test = fmt::format("max_{} NOT BETWEEN 0 AND {}", field,
                                 static_cast<int64_t>(std::min(wanted.first, kMaxSigned)) - 1);
  if (wanted.last > kMaxSigned) return test;
  return fmt::format("min_{} BETWEEN 0 AND {} AND {}", field, wanted.last, test);
}

// A run's blocks don't overlap in position, so the first one to reach ?4 ends the scan.
std::string SearchSql(const BlockSearch& search) {
  std::string sql = fmt::format(R"(
      SELECT segment, start, bytes, row_count, {} FROM blocks
      WHERE run = ?1 AND kind = ?2 AND max_position BETWEEN ?3 AND coalesce(
          (SELECT min(max_position) FROM blocks WHERE run = ?1 AND kind = ?2 AND max_position >= ?4), ?4))",
                                RangeColumns(kSortFieldCount));
  for (const auto& [field, wanted] : search.constraints) {
    std::vector<std::string> tests;
    tests.reserve(wanted.size());
    for (const Interval& interval : wanted) tests.push_back(Meets(kFieldNames[field], interval));
    sql += fmt::format(" AND ({})", Join(tests, " OR "));
  }
  return sql + " AND min_position <= ?4 ORDER BY max_position LIMIT ?5";
}

void InsertBlock(Database& database, RunId run, uint64_t segment, const IndexedBlock& block) {
  std::vector<SqlValue> values = {
      Number(run),        static_cast<uint64_t>(block.kind), segment,
      block.place.offset, uint64_t{block.place.size},        uint64_t{block.rows}};
  for (const Interval& range : block.bounds.ranges) values.insert(values.end(), {range.first, range.last});
  static const std::string sql = fmt::format("INSERT OR REPLACE INTO blocks VALUES ({})",
                                             Join(std::vector<std::string_view>(values.size(), "?"), ","));
  database.Run(sql, values);
}

}  // namespace

Catalog::Catalog(const std::string& path)
    : path_(path),
      writer_(OpenOrCreate(path)),
      reader_(path),
      disk_bytes_(SizeOf(path) + SizeOf(path + "-wal")) {
  writer_.RunScript("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA temp_store = MEMORY");
  reader_.RunScript("PRAGMA cache_size = -32768");
}

std::vector<StoredRun> Catalog::LoadRuns() const {
  const MutexLock lock(reader_mutex_);
  std::map<uint64_t, StoredRun> runs;
  for (Statement row = reader_.Select("SELECT run, progress FROM runs"); row.Step();) {
    runs.emplace(row.Number(0), StoredRun{DecodeProgress(row.Bytes(1), {})});
  }
  for (Statement row = reader_.Select("SELECT * FROM segments ORDER BY run, segment"); row.Step();) {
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

Definitions Catalog::LoadDefinitions(RunId run) const {
  const MutexLock lock(reader_mutex_);
  Definitions definitions;
  Statement row = reader_.Select("SELECT list FROM definitions WHERE run = ? ORDER BY rowid", {Number(run)});
  while (row.Step()) definitions.Add(DecodeDefinitions(row.Bytes(0)));
  return definitions;
}

std::vector<BlockRef> Catalog::FindBlocks(RunId run, const BlockSearch& search) const {
  const std::string sql = SearchSql(search);
  const MutexLock lock(reader_mutex_);
  Statement row =
      reader_.Select(sql, {Number(run), static_cast<uint64_t>(search.kind), search.positions.first,
                           std::min(search.positions.last, kMaxSigned), search.limit});
  std::vector<BlockRef> blocks;
  while (row.Step()) {
    BlockRef block{.rows = static_cast<uint32_t>(row.Number(3)),
                   .segment = row.Number(0),
                   .place = {row.Number(1), static_cast<uint32_t>(row.Number(2))}};
    int column = 4;
    for (Interval& range : block.bounds.ranges) {
      range = {row.Number(column), row.Number(column + 1)};
      column += 2;
    }
    blocks.push_back(block);
  }
  return blocks;
}

template <typename Work>
void Catalog::Write(const Work& work) {
  if (SizeOf(path_ + "-wal") > kMaxWalBytes) {
    const MutexLock lock(reader_mutex_);  // Otherwise busy readers could let the WAL grow forever.
    writer_.RunScript("PRAGMA wal_checkpoint(TRUNCATE)");
  }
  writer_.Transact(work);
  disk_bytes_ = SizeOf(path_) + SizeOf(path_ + "-wal");
}

void Catalog::Add(const Progress& progress, const IndexUpdate& update) {
  const uint64_t run = Number(progress.run.id);
  const Segment& segment = update.segment;
  Write([&] {
    SaveProgress(progress);
    writer_.Run("INSERT OR REPLACE INTO segments VALUES (?, ?, ?, ?, ?, ?, ?)",
                {run, segment.number, segment.bytes, segment.records, segment.preceded_by, segment.begun,
                 segment.modified});
    if (update.restates_definitions) writer_.Run("DELETE FROM definitions WHERE run = ?", {run});
    for (const std::string& list : update.definitions) {
      writer_.Run("INSERT INTO definitions VALUES (?, ?)", {run, list});
    }
    for (const IndexedBlock& block : update.blocks)
      InsertBlock(writer_, progress.run.id, segment.number, block);
  });
}

void Catalog::RemoveSegment(RunId run, uint64_t segment) {
  Write([&] {
    writer_.Run("DELETE FROM segments WHERE run = ? AND segment = ?", {Number(run), segment});
    writer_.Run("DELETE FROM blocks INDEXED BY blocks_by_segment WHERE run = ? AND segment = ?",
                {Number(run), segment});
  });
}

void Catalog::RemoveContents(const Progress& progress) {
  Write([&] {
    SaveProgress(progress);
    DeleteContents(progress.run.id);
  });
}

void Catalog::RemoveRun(RunId run) {
  Write([&] {
    writer_.Run("DELETE FROM runs WHERE run = ?", {Number(run)});
    DeleteContents(run);
  });
}

void Catalog::SaveProgress(const Progress& progress) {
  writer_.Run("INSERT OR REPLACE INTO runs VALUES (?, ?)",
              {Number(progress.run.id), EncodeProgress(progress, Form::kFull)});
}

void Catalog::DeleteContents(RunId run) {
  for (const std::string_view table : {"definitions", "segments", "blocks"}) {
    writer_.Run(fmt::format("DELETE FROM {} WHERE run = ?", table), {Number(run)});
  }
}

}  // namespace shaderlog::daemon
