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

// A list of things, as an aligned table or as JSON lines. A table holds back a page of rows to settle its
// widths, which then only grow. With no rows it has no header either. `out` must outlive it.
class Listing {
 public:
  Listing(Output& out, std::vector<Column> columns);

  // A cell for each column. Any bytes will do.
  // `above` and `below` are lines of their own, which are indented.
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

// "2026-01-02 03:04:05", in the local time zone, which is how --since reads it.
std::string LocalTime(Timestamp time);

}  // namespace shaderlog::cli
