#include "viewer-cli/forward/schema.h"

#include <array>
#include <map>
#include <vector>

#include "lib/base/text.h"

namespace shaderlog::cli {
namespace {

constexpr auto kRecordColumns = std::to_array<TableSchema::Column>({
    // The run
    {"run_uuid", "UUID"},
    {"host", "String"},
    {"device", "String"},
    {"started", "DateTime"},
    {"store", "UInt64"},
    // The command
    {"time_us", "UInt64"},
    {"frame", "Int64"},
    {"submit", "Int64"},
    {"dispatch", "Int64"},
    {"pipeline", "String"},
    {"labels", "Array(String)"},
    // The site
    {"stage", "String"},
    {"entry", "String"},
    {"shader", "String"},
    {"level", "Enum8('trace' = 0, 'debug' = 1, 'info' = 2, 'warn' = 3, 'error' = 4, 'fatal' = 5)"},
    {"site", "UInt32"},
    {"file", "String"},
    {"line", "UInt32"},
    {"check_name", "String"},
    {"op", "String"},
    {"op_id", "UInt32"},
    {"arg_names", "Array(String)"},
    {"arg_types", "Array(String)"},
    // The invocation
    {"thread", "Int64"},
    {"global_id", "Array(UInt64)"},
    {"workgroup", "Array(UInt32)"},
    {"local_id", "Array(UInt32)"},
    {"pixel", "Array(UInt32)"},
    {"instance", "Int64"},
    {"primitive", "Int64"},
    {"invocation", "Int64"},
    {"view_index", "Int32"},
    {"sample_index", "Int32"},
    {"tess_coord", "Array(Float32)"},
    // The record
    {"position", "UInt64"},
    {"message", "String"},
    {"arg_floats", "Array(Float64)"},
    {"arg_ints", "Array(Int64)"},
});

constexpr auto kRunColumns = std::to_array<TableSchema::Column>({
    // Who, and when
    {"run_uuid", "UUID"},
    {"host", "String"},
    {"device", "String"},
    {"started", "DateTime"},
    {"store", "UInt64"},
    {"run", "UInt64"},
    {"launch", "String"},
    {"pid", "UInt32"},
    {"program", "String"},
    {"driver", "String"},
    // How it went
    {"state", "String"},
    {"complete", "UInt8"},
    {"frames", "UInt64"},
    {"submits", "UInt64"},
    {"dispatches", "UInt64"},
    {"records", "UInt64"},
    {"lost_gpu", "UInt64"},
    {"lost_agent", "UInt64"},
    {"lost_daemon", "UInt64"},
    {"evicted", "UInt64"},
    {"repeats", "UInt64"},
    {"notices", "Array(String)"},
    {"capture_filter", "String"},
    // How it was forwarded
    {"forward_filter", "String"},
    {"forwarded", "Int64"},
    {"updated_us", "UInt64"},
    {"schema_version", "UInt8"},
});

// Returns a type without the parts that don't affect RowBinary: LowCardinality, and a time zone.
std::string WireType(std::string type) {
  constexpr std::string_view kDictionary = "LowCardinality(String)";
  if (const size_t at = type.find(kDictionary); at != std::string::npos)
    type.replace(at, kDictionary.size(), "String");
  return type.starts_with("DateTime(") ? "DateTime" : type;
}

}  // namespace

// Rows with the same key are the same record, or versions of the same run. Partitions keep each run whole.
const TableSchema kRecordsTable{"records", kRecordColumns,
                                "ReplacingMergeTree PARTITION BY toYYYYMM(started) ORDER BY (run_uuid, "
                                "dispatch, thread, store, position)"};
const TableSchema kRunsTable{
    "runs", kRunColumns, "ReplacingMergeTree(updated_us) PARTITION BY toYYYYMM(started) ORDER BY run_uuid"};

void TableSchema::Ensure(ClickHouse& server, std::string_view database) const {
  std::map<std::string, std::string, std::less<>> types;
  server.Select(fmt::format("SELECT name, type FROM system.columns WHERE database = '{}' AND table = '{}'",
                            database, name),
                [&](ByteReader& row) {
                  const std::string column(row.String());
                  types[column] = row.String();
                });

  // CREATE runs only if the table is missing, so an account that uses existing tables needs no right to it.
  if (types.empty()) {
    std::vector<std::string> parts;
    for (const Column& column : columns) parts.push_back(fmt::format("{} {}", column.name, column.type));
    server.Execute(fmt::format("CREATE DATABASE IF NOT EXISTS `{}`", database));
    return server.Execute(fmt::format("CREATE TABLE IF NOT EXISTS {} ({}) ENGINE = {}", NameIn(database),
                                      Join(parts, ", "), engine));
  }
  for (const Column& column : columns) {
    const auto found = types.find(column.name);
    if (found != types.end() && WireType(found->second) == column.type) continue;
    Fail("the table {}.{} needs a column '{}' of type {}, and has {}; alter it, or choose another --database",
         database, name, column.name, column.type,
         found == types.end() ? "none" : "one of type " + found->second);
  }
}

std::string TableSchema::NameIn(std::string_view database) const {
  return fmt::format("`{}`.{}", database, name);
}

std::string TableSchema::TargetIn(std::string_view database) const {
  std::vector<std::string_view> names;
  for (const Column& column : columns) names.push_back(column.name);
  return fmt::format("{} ({})", NameIn(database), Join(names, ", "));
}

}  // namespace shaderlog::cli
