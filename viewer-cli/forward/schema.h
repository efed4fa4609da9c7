// The two tables. docs/fleet.md says what their columns mean, and rows.h writes them in this order.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "viewer-cli/forward/clickhouse.h"

namespace shaderlog::cli {

// Each row of `runs` says which version wrote it and its records.
constexpr uint8_t kSchemaVersion = 1;

// The name, the columns and the engine of one table.
struct TableSchema {
  struct Column {
    std::string_view name, type;
  };

  // Makes the table if it is missing. Throws if it is there, but would misread the rows.
  void Ensure(ClickHouse& server, std::string_view database) const;

  // Returns "`database`.table".
  std::string NameIn(std::string_view database) const;
  // Returns that name followed by the columns in parentheses, as an INSERT needs.
  std::string TargetIn(std::string_view database) const;

  std::string_view name;
  std::span<const Column> columns;
  std::string_view engine;
};

extern const TableSchema kRecordsTable, kRunsTable;

}  // namespace shaderlog::cli
