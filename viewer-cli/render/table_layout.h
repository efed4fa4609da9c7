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

// Hides optional columns, the last one first, until the others fit in `room` with only long texts wrapped.
// `widths` are those of each column's widest cell.
void HideOptionalColumns(std::span<Column> columns, std::span<const size_t> widths, size_t room);

// Returns the widths, with the widest text columns narrowed until the table fits in `room`. Numbers and short
// texts are never narrowed, so the table may still be too wide.
std::vector<size_t> NarrowColumns(std::span<const Column> columns, std::span<const size_t> widths,
                                  size_t room);

}  // namespace shaderlog::cli
