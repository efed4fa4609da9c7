// Fits a table's columns to a terminal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace shaderlog::cli {

constexpr size_t kTableGap = 2;

struct Column {
  enum Kind : uint8_t { kText, kNumber, kHidden };
  enum Need : uint8_t { kNeeded, kOptional };

  std::string_view title;
  Kind kind = kText;
  Need need = kNeeded;  // A terminal that is too narrow goes without the optional ones.
};

// The room that a column's title and cells ask for.
struct ColumnSize {
  size_t widest_cell = 0;
  size_t widest_word = 0;
};

// Hides optional columns, the last one first, until the others fit in `room` with only long texts wrapped.
void HideOptionalColumns(std::span<Column> columns, std::span<const ColumnSize> sizes, size_t room);

// Returns the columns' widths, with the widest texts narrowed until the table fits in `room`. They get
// narrower than their words only as a last resort. Numbers and short texts are never narrowed, so the table
// may still be too wide.
std::vector<size_t> FitColumns(std::span<const Column> columns, std::span<const ColumnSize> sizes,
                               size_t room);

}  // namespace shaderlog::cli
