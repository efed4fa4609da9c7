#include "viewer-cli/forward/tables.h"

#include <algorithm>

#include "lib/base/text.h"
#include "viewer-cli/forward/schema.h"

namespace shaderlog::cli {
namespace {

constexpr size_t kMaxRememberedRuns = 10 * Tables::kMaxRuns;

std::string IsAmong(const std::set<RunUuid>& runs) {
  std::vector<std::string> literals;
  for (const RunUuid& run : runs) literals.push_back(fmt::format("'{}'", run.Text()));
  return fmt::format("run_uuid IN ({})", Join(literals, ", "));
}

}  // namespace

Tables::Tables(ClickHouse& server, std::string database, uint64_t store)
    : server_(server), database_(std::move(database)), store_(store) {
  server_.ChooseSettings();
  for (const TableSchema* table : {&kRecordsTable, &kRunsTable}) table->Ensure(server_, database_);
}

bool Tables::Holds(const RecordKey& record) {
  bool is_held = false;
  server_.Select(fmt::format("SELECT position {} AND dispatch = {} AND position = {} LIMIT 1",
                             RecordsOf({record.run}), record.dispatch, record.position),
                 [&](ByteReader& row) { is_held = row.Fixed<uint64_t>() == record.position; });
  return is_held;
}

void Tables::InsertNew(RecordRows& rows) {
  std::map<RunUuid, uint64_t> first_positions;
  for (const RecordKey& key : rows.keys()) first_positions.try_emplace(key.run, key.position);

  // Positions only rise. So once a run's rows are past the highest that the server had, no more of them need
  // to be looked up.
  if (highest_held_.size() > kMaxRememberedRuns) highest_held_.clear();
  std::set<RunUuid> unknown, overlapping;
  for (const auto& [run, first] : first_positions) {
    if (highest_held_.try_emplace(run, 0).second) unknown.insert(run);
  }
  for (const auto& [run, highest] : ByRun("max(position)", unknown)) highest_held_[run] = highest;
  for (const auto& [run, first] : first_positions) {
    if (highest_held_[run] >= first) overlapping.insert(run);
  }
  if (!overlapping.empty()) RemoveHeld(rows, overlapping);
  if (!rows.keys().empty()) server_.Insert(kRecordsTable.TargetIn(database_), rows.bytes());
}

void Tables::RemoveHeld(RecordRows& rows, const std::set<RunUuid>& runs) {
  const std::span<const RecordKey> keys = rows.keys();
  const auto [low, high] = std::ranges::minmax(keys, {}, &RecordKey::dispatch);
  std::vector<RecordKey> held;
  server_.Select(
      fmt::format("SELECT run_uuid, dispatch, position {} AND dispatch BETWEEN {} AND {} AND position "
                  "BETWEEN {} AND {}",
                  RecordsOf(runs), low.dispatch, high.dispatch, keys.front().position, keys.back().position),
      [&](ByteReader& row) { held.push_back(row.Fixed<RecordKey>()); });
  std::ranges::sort(held);
  rows.RemoveIf([&](const RecordKey& key) { return std::ranges::binary_search(held, key); });
}

std::map<RunUuid, uint64_t> Tables::CountRecords(const std::set<RunUuid>& runs) {
  return ByRun("count()", runs);
}

void Tables::InsertRuns(std::string_view rows) { server_.Insert(kRunsTable.TargetIn(database_), rows); }

void Tables::AbandonRun(const RunUuid& run) {
  std::vector<std::string_view> values;
  for (const TableSchema::Column& column : kRunsTable.columns) {
    values.push_back(column.name == "state"        ? "'unknown'"
                     : column.name == "updated_us" ? "updated_us + 1"
                                                   : column.name);
  }
  server_.Execute(fmt::format("INSERT INTO {} SELECT {} FROM {} FINAL WHERE {} AND state = 'running'",
                              kRunsTable.TargetIn(database_), Join(values, ", "),
                              kRunsTable.NameIn(database_), IsAmong({run})));
}

std::map<RunUuid, uint64_t> Tables::ByRun(std::string_view aggregate, const std::set<RunUuid>& runs) {
  std::map<RunUuid, uint64_t> values;
  if (runs.empty()) return values;
  server_.Select(fmt::format("SELECT run_uuid, {} {} GROUP BY run_uuid", aggregate, RecordsOf(runs)),
                 [&](ByteReader& row) {
                   const auto run = row.Fixed<RunUuid>();
                   values[run] = row.Fixed<uint64_t>();
                 });
  return values;
}

std::string Tables::RecordsOf(const std::set<RunUuid>& runs) const {
  return fmt::format("FROM {} WHERE {} AND store = {}", kRecordsTable.NameIn(database_), IsAmong(runs),
                     store_);
}

}  // namespace shaderlog::cli
