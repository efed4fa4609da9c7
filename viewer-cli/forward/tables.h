// What the forwarder asks of the two tables.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

#include "viewer-cli/forward/clickhouse.h"
#include "viewer-cli/forward/rows.h"

namespace shaderlog::cli {

// Reads and writes one store's rows in the tables. It caches what the server holds, which is unknown after a
// failure, so the next attempt needs a new object.
class Tables {
 public:
  // How many runs one call may concern, since a server limits a statement's length.
  static constexpr size_t kMaxRuns = 1000;

  // Creates the tables if they are missing.
  Tables(ClickHouse& server, std::string database, uint64_t store);

  bool Holds(const RecordKey& record);
  // Inserts the rows that the server lacks, and leaves only those in `rows`. Positions must rise from call to
  // call, unless Forget comes between.
  void InsertNew(RecordRows& rows);
  void Forget() { highest_held_.clear(); }
  std::map<RunUuid, uint64_t> CountRecords(const std::set<RunUuid>& runs);

  // `rows` come from AppendRunRow.
  void InsertRuns(std::string_view rows);
  // Sets the run's state to 'unknown' if the server still has it as running.
  void AbandonRun(const RunUuid& run);

 private:
  std::map<RunUuid, uint64_t> ByRun(std::string_view aggregate, const std::set<RunUuid>& runs);
  void RemoveHeld(RecordRows& rows, const std::set<RunUuid>& runs);
  // "FROM ... WHERE ...", for the records of these runs.
  std::string RecordsOf(const std::set<RunUuid>& runs) const;

  ClickHouse& server_;
  std::string database_;
  uint64_t store_;
  // For recent runs, the highest position that the server had before this object inserted any.
  std::map<RunUuid, uint64_t> highest_held_;
};

}  // namespace shaderlog::cli
