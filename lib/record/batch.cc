#include "lib/record/batch.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "lib/base/assert.h"
#include "lib/record/progression.h"
#include "lib/record/stable_order.h"

namespace shaderlog {
namespace {

// Upper bounds on encoded sizes.
constexpr size_t kRowBytes = sizeof(uint64_t) + sizeof(uint16_t);
constexpr size_t kLargestRowBytes =
    kRowBytes + kMaxRecordWords * (sizeof(uint32_t) + 1) + 16;  // With a new table.
constexpr size_t kSectionBytes = OriginWriter::kMaxBytes + 40;
constexpr size_t kLargestSectionBytes = 16 << 10;  // With the largest context.

template <typename T>
void AppendGathered(std::vector<T>& to, const std::vector<T>& from, std::span<const uint32_t> places) {
  if (IsConsecutive(places)) {
    const std::span run = std::span(from).subspan(places.front(), places.size());
    to.insert(to.end(), run.begin(), run.end());
    return;
  }
  const size_t start = to.size();
  to.resize(start + places.size());
  for (size_t i = 0; i < places.size(); ++i) to[start + i] = from[places[i]];
}

template <typename T>
void Permute(std::vector<T>& values, std::span<const uint32_t> places) {
  std::vector<T> permuted;
  AppendGathered(permuted, values, places);
  values = std::move(permuted);
}

}  // namespace

void CheckAgainst(const Batch& batch, const Definitions& definitions) {
  for (const ValueTable& table : batch.tables) {
    const uint32_t words = definitions.site(table.site).words();
    if (table.columns.size() != words) {
      Fail("site {} has {} words of values, but a batch gives it {}", static_cast<uint32_t>(table.site),
           words, table.columns.size());
    }
  }
}

RowIndex::RowIndex(const Batch& batch) : batch_(batch) {
  if (batch.tables.size() <= 1) return;
  std::vector<uint16_t> seen(batch.tables.size());
  ranks_.reserve(batch.size());
  for (const uint16_t table : batch.table_of_row) ranks_.push_back(seen[table]++);
}

const Section& RowIndex::SectionOf(Row row) const {
  const auto section = std::ranges::upper_bound(batch_.sections, row, {}, &Section::end);
  SHADERLOG_ASSERT(section != batch_.sections.end());
  return *section;
}

std::span<const uint32_t> RowIndex::ValuesOf(Row row, std::array<uint32_t, kMaxRecordWords>& words) const {
  const auto& columns = TableOf(row).columns;
  const uint32_t rank = RankOf(row);
  for (size_t i = 0; i < columns.size(); ++i) words[i] = columns[i][rank];
  return std::span(words).first(columns.size());
}

BatchBuilder::BatchBuilder(uint32_t expected_rows) {
  batch_.invocations.reserve(expected_rows);
  batch_.table_of_row.reserve(expected_rows);
}

bool BatchBuilder::HasRoom(uint32_t rows) const {
  return size() + rows <= kMaxBatchRows &&
         encoded_bytes_ + kLargestSectionBytes + rows * kLargestRowBytes <= kMaxBatchBytes;
}

void BatchBuilder::BeginSection(const SectionHeader& header) {
  const SectionHeader* last = batch_.sections.empty() ? nullptr : &batch_.sections.back();
  if (last != nullptr && *last == header) return;
  const bool shares_context = last != nullptr && last->origin.context == header.origin.context;
  encoded_bytes_ += kSectionBytes + (shares_context ? 0 : header.origin.context->EncodedSize());
  batch_.sections.push_back({header, size(), size()});
}

void BatchBuilder::Append(SiteId site, uint32_t width, std::span<const uint64_t> invocations,
                          const uint32_t* columns) {
  const uint16_t table = TableFor(site, width);
  for (std::vector<uint32_t>& column : batch_.tables[table].columns) {
    column.insert(column.end(), columns, columns + invocations.size());
    columns += invocations.size();
  }
  batch_.invocations.insert(batch_.invocations.end(), invocations.begin(), invocations.end());
  CountRows(table, invocations.size());
}

size_t BatchBuilder::AppendRows(const RowIndex& source, std::span<const Row> rows) {
  const std::vector<uint16_t>& table_of_row = source.batch().table_of_row;
  size_t taken = 0;
  while (taken < rows.size() && HasRoom(1)) {
    const Row first = rows[taken];
    const Section& section = source.SectionOf(first);
    size_t count = 1;
    for (; taken + count < rows.size() && HasRoom(static_cast<uint32_t>(count) + 1); ++count) {
      const Row row = rows[taken + count];
      if (row < section.begin || row >= section.end || table_of_row[row] != table_of_row[first]) break;
    }
    BeginSection(section);
    AppendFromOneTable(source, rows.subspan(taken, count));
    taken += count;
  }
  return taken;
}

void BatchBuilder::AppendFromOneTable(const RowIndex& source, std::span<const Row> rows) {
  const ValueTable& from = source.TableOf(rows.front());
  const uint16_t table = TableFor(from.site, from.columns.size());
  for (size_t i = 0; i < from.columns.size(); ++i) {
    std::vector<uint32_t>& column = batch_.tables[table].columns[i];
    if (source.batch().tables.size() == 1) {
      AppendGathered(column, from.columns[i], rows);
    } else {
      for (const Row row : rows) column.push_back(from.columns[i][source.RankOf(row)]);
    }
  }
  AppendGathered(batch_.invocations, source.batch().invocations, rows);
  CountRows(table, rows.size());
}

uint16_t BatchBuilder::TableFor(SiteId site, size_t width) {
  if (size() != 0 && batch_.tables[batch_.table_of_row.back()].site == site)
    return batch_.table_of_row.back();
  const auto [entry, is_new] = table_numbers_.try_emplace(site, static_cast<uint16_t>(batch_.tables.size()));
  if (is_new) {
    batch_.tables.push_back({site, 0, std::vector<std::vector<uint32_t>>(width)});
    encoded_bytes_ += 16 + width;
    // The first site is often the only one.
    if (size() == 0) {
      for (auto& column : batch_.tables[0].columns) column.reserve(batch_.invocations.capacity());
    }
  }
  return entry->second;
}

void BatchBuilder::CountRows(uint16_t table, size_t count) {
  SHADERLOG_ASSERT(!batch_.sections.empty());  // BeginSection must come first.
  batch_.table_of_row.insert(batch_.table_of_row.end(), count, table);
  batch_.tables[table].rows += static_cast<uint32_t>(count);
  batch_.sections.back().end = size();
  encoded_bytes_ += count * (kRowBytes + batch_.tables[table].columns.size() * sizeof(uint32_t));
}

Batch BatchBuilder::Take() {
  SHADERLOG_ASSERT(batch_.table_of_row.size() == size());
  SHADERLOG_ASSERT(batch_.sections.empty() || batch_.sections.back().end == size());
  table_numbers_.clear();
  encoded_bytes_ = 0;
  return std::exchange(batch_, {});
}

void SortByInvocation(Batch& batch) {
  std::vector<Row> order;
  for (const Section& section : batch.sections) {
    const size_t rows = section.end - section.begin;
    const std::span<const uint64_t> keys(&batch.invocations[section.begin], rows);
    if (IsConsecutive(keys) || std::ranges::is_sorted(keys)) continue;
    if (order.empty()) {
      order.resize(batch.size());
      std::iota(order.begin(), order.end(), 0);
    }
    SortByKey(batch.invocations, std::span(order).subspan(section.begin, rows));
  }
  if (order.empty()) return;

  Permute(batch.invocations, order);
  if (batch.tables.size() == 1) {
    for (std::vector<uint32_t>& column : batch.tables[0].columns) Permute(column, order);
    return;
  }
  const RowIndex index(batch);
  std::vector<std::vector<uint32_t>> ranks(batch.tables.size());
  for (size_t table = 0; table < ranks.size(); ++table) ranks[table].reserve(batch.tables[table].rows);
  for (const Row row : order) ranks[batch.table_of_row[row]].push_back(index.RankOf(row));
  for (size_t table = 0; table < ranks.size(); ++table) {
    for (std::vector<uint32_t>& column : batch.tables[table].columns) Permute(column, ranks[table]);
  }
  Permute(batch.table_of_row, order);
}

}  // namespace shaderlog
