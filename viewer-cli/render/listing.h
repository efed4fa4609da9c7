#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/time.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

struct Column {
  enum Kind : uint8_t { kText, kNumber, kHidden };

  std::string_view title;
  Kind kind = kText;
};

// Prints a list as an aligned table or as JSON lines. `out` must outlive it, and the caller must call Flush
// at the end.
//
// A table buffers a page of rows to choose its widths, which only grow afterwards. A table with no rows has
// no header either.
class Listing {
 public:
  Listing(Output& out, std::vector<Column> columns);

  // Adds a row, which must have a cell for each column. Cells may hold any bytes. `above` and `below` are
  // printed as indented lines before and after the row.
  void Add(std::vector<std::string> cells, std::span<const std::string> above = {},
           std::span<const std::string> below = {});
  void Add(const RawJson& object);
  void Flush();

 private:
  struct Entry {
    std::string above;
    std::vector<std::string> cells;
    std::string below;
  };

  void WritePage();
  void WriteRow(const std::vector<std::string>& cells);

  Output& out_;
  std::vector<Column> columns_;
  std::vector<size_t> widths_;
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
