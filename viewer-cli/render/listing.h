#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/time.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/table_layout.h"

namespace shaderlog::cli {

// Prints a list as an aligned table or as JSON lines. `out` must outlive it, and the caller must call Flush
// at the end.
//
// A table buffers a page of rows to choose its widths, which only grow afterwards. A table with no rows has
// no header either. On a terminal that is too narrow, it hides optional columns and wraps text within its
// cell.
class Listing {
 public:
  Listing(Output& out, std::vector<Column> columns);
  // Shows only these fields of the objects that are added, as JSON lines or as a table with a column for
  // each.
  Listing(Output& out, std::vector<std::string> fields, bool as_json);
  Listing(const Listing&) = delete;

  // Adds a row, which must have a cell for each column. Cells may hold any bytes. `above` and `below` are
  // printed as indented lines before and after the row.
  void Add(std::vector<std::string> cells, std::span<const std::string> above = {},
           std::span<const std::string> below = {});
  void Add(const RawJson& object);
  void Flush();

  // Cells for a terminal may be friendlier than those that scripts read.
  bool is_on_terminal() const { return out_.kind() == Output::Kind::kTerminal; }

 private:
  struct Entry {
    std::string above;
    std::vector<std::string> cells;
    std::string below;
  };

  void AddFields(const RawJson& object);
  void AddLine(std::string_view line);
  size_t Measure(std::string_view cell) const;
  void MakeRoomFor(std::span<const std::string> cells);
  void HideColumns(size_t room);
  void WritePage();
  void WriteRow(std::span<const std::string> cells, std::span<const size_t> widths, std::string_view style);
  void WriteLine(std::span<const std::string_view> cells, std::span<const size_t> widths);

  Output& out_;
  std::vector<std::string> fields_, field_titles_;
  std::vector<Column> columns_;  // Empty for fields as JSON.
  std::vector<ColumnSize> sizes_;
  std::vector<Entry> page_;
  bool has_header_ = false;
};

// The cell for an id.
template <typename Id>
std::string IdText(Id id) {
  return std::to_string(static_cast<uint64_t>(id));
}

// Formats a time as "2026-01-02 03:04:05" in the local zone, which is how --since reads it.
std::string LocalTime(Timestamp time);

}  // namespace shaderlog::cli
