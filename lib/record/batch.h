// Records in bulk, as typed columns. Records keep this form from the agent's drain until the viewer prints
// them.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "lib/record/definitions.h"
#include "lib/record/invocation.h"
#include "lib/record/limits.h"
#include "lib/record/origin.h"

namespace shaderlog {

// A record's place in its batch.
using Row = uint32_t;

// What consecutive records of one command and stage have in common.
struct SectionHeader {
  Origin origin;
  Stage stage = Stage::kHost;  // The InvokingStage, which says how to read the invocation keys.
  Grid grid;

  bool operator==(const SectionHeader&) const = default;
};

struct Section : SectionHeader {
  Row begin = 0;
  Row end = 0;

  bool operator==(const Section&) const = default;
};

// The values of one site's records, in row order: a column for each of Site::words().
struct ValueTable {
  SiteId site{};
  uint32_t rows = 0;
  std::vector<std::vector<uint32_t>> columns;

  bool operator==(const ValueTable&) const = default;
};

// Up to kMaxBatchRows records of one run. The records of each invocation are in program order.
struct Batch {
  std::vector<Section> sections;  // They cover the rows in order, and none is empty.
  std::vector<ValueTable> tables;
  std::vector<uint64_t> invocations;   // By row.
  std::vector<uint16_t> table_of_row;  // Indexes `tables`.

  bool operator==(const Batch&) const = default;

  Row size() const { return static_cast<Row>(invocations.size()); }
};

// Throws unless every site is defined, and has the values that its definition says.
void CheckAgainst(const Batch& batch, const Definitions& definitions);

// An index that finds each row's section and values. The batch must outlive it, and its rows must not change.
class RowIndex {
 public:
  explicit RowIndex(const Batch& batch);

  const Batch& batch() const { return batch_; }
  const Section& SectionOf(Row row) const;
  const ValueTable& TableOf(Row row) const { return batch_.tables[batch_.table_of_row[row]]; }
  // Returns the row's rank: the index of its values in its table's columns.
  uint32_t RankOf(Row row) const { return ranks_.empty() ? row : ranks_[row]; }
  // Gathers the row's values into `words`, and returns that part of it.
  std::span<const uint32_t> ValuesOf(Row row, std::array<uint32_t, kMaxRecordWords>& words) const;

 private:
  const Batch& batch_;
  std::vector<uint16_t> ranks_;  // Empty where there is a single table.
};

// Builds a batch row by row. The caller checks HasRoom before it adds rows, and calls BeginSection before the
// first. Not thread-safe.
class BatchBuilder {
 public:
  // Reserves memory for `expected_rows`.
  explicit BatchBuilder(uint32_t expected_rows);
  BatchBuilder() = default;

  // Whether this many more rows, in one section, are sure to keep the batch within its limits.
  bool HasRoom(uint32_t rows) const;
  Row size() const { return batch_.size(); }

  // Makes the rows that follow belong to `header`. At least one must follow.
  void BeginSection(const SectionHeader& header);
  // Adds a row for each invocation key. `columns` holds `width` columns of as many values, one after another.
  void Append(SiteId site, uint32_t width, std::span<const uint64_t> invocations, const uint32_t* columns);
  // Copies rows of another batch, sections included, for as long as they fit. Returns how many it took.
  size_t AppendRows(const RowIndex& source, std::span<const Row> rows);

  // Returns the batch, and leaves the builder empty.
  Batch Take();

 private:
  uint16_t TableFor(SiteId site, size_t width);
  void AppendFromOneTable(const RowIndex& source, std::span<const Row> rows);
  void CountRows(uint16_t table, size_t count);

  Batch batch_;
  std::unordered_map<SiteId, uint16_t> table_numbers_;
  size_t encoded_bytes_ = 0;  // An upper bound.
};

// Sorts each section's rows by invocation. The records of each invocation stay in program order.
void SortByInvocation(Batch& batch);

}  // namespace shaderlog
