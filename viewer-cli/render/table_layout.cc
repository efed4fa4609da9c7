#include "viewer-cli/render/table_layout.h"

#include <algorithm>

namespace shaderlog::cli {
namespace {

constexpr size_t kComfortableText = 24, kNarrowestText = 8;

// Returns the widths, with no needed text column wider than `limit`.
std::vector<size_t> Limited(std::span<const Column> columns, std::span<const size_t> widths, size_t limit) {
  std::vector<size_t> limited(widths.begin(), widths.end());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].kind == Column::kText && columns[i].need == Column::kNeeded)
      limited[i] = std::min(limited[i], limit);
  }
  return limited;
}

bool Fits(std::span<const Column> columns, std::span<const size_t> widths, size_t room) {
  size_t total = 0;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].kind != Column::kHidden) total += widths[i] + kTableGap;
  }
  return total <= room + kTableGap;
}

}  // namespace

void HideOptionalColumns(std::span<Column> columns, std::span<const size_t> widths, size_t room) {
  const std::vector<size_t> wrapped = Limited(columns, widths, kComfortableText);
  for (auto column = columns.rbegin(); column != columns.rend() && !Fits(columns, wrapped, room); ++column) {
    if (column->need == Column::kOptional) column->kind = Column::kHidden;
  }
}

std::vector<size_t> NarrowColumns(std::span<const Column> columns, std::span<const size_t> widths,
                                  size_t room) {
  size_t limit = std::max(room, kNarrowestText);
  while (limit > kNarrowestText && !Fits(columns, Limited(columns, widths, limit), room)) --limit;
  return Limited(columns, widths, limit);
}

}  // namespace shaderlog::cli
