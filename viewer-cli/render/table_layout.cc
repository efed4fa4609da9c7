#include "viewer-cli/render/table_layout.h"

#include <algorithm>

namespace shaderlog::cli {
namespace {

constexpr size_t kComfortableText = 24, kNarrowestText = 8;

// Returns the widths if needed texts wrap at `limit`, except that words of up to `word_limit` stay whole.
std::vector<size_t> WrappedAt(std::span<const Column> columns, std::span<const ColumnSize> sizes,
                              size_t limit, size_t word_limit) {
  std::vector<size_t> widths;
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto [cell, word] = sizes[i];
    const bool wraps = columns[i].kind == Column::kText && columns[i].need == Column::kNeeded;
    widths.push_back(wraps ? std::min(cell, std::max(limit, std::min(word, word_limit))) : cell);
  }
  return widths;
}

bool Fits(std::span<const Column> columns, std::span<const size_t> widths, size_t room) {
  size_t total = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].kind != Column::kHidden) total += widths[i] + kTableGap;
  }
  return total <= room + kTableGap;
}

}  // namespace

void HideOptionalColumns(std::span<Column> columns, std::span<const ColumnSize> sizes, size_t room) {
  const std::vector<size_t> widths = WrappedAt(columns, sizes, kComfortableText, 0);
  for (auto column = columns.rbegin(); column != columns.rend() && !Fits(columns, widths, room); ++column) {
    if (column->need == Column::kOptional) column->kind = Column::kHidden;
  }
}

std::vector<size_t> FitColumns(std::span<const Column> columns, std::span<const ColumnSize> sizes,
                               size_t room) {
  size_t limit = std::max(room, kNarrowestText), word_limit = kComfortableText;
  const auto widths = [&] { return WrappedAt(columns, sizes, limit, word_limit); };
  while (limit > kNarrowestText && !Fits(columns, widths(), room)) --limit;
  while (word_limit > kNarrowestText && !Fits(columns, widths(), room)) --word_limit;
  if (!Fits(columns, widths(), room)) word_limit = kComfortableText;  // Breaking words has gained nothing.
  return widths();
}

}  // namespace shaderlog::cli
