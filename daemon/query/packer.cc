#include "daemon/query/packer.h"

#include <algorithm>

namespace shaderlog::daemon {
namespace {

// Whether packing the stretch would only make its batch again.
bool IsFullBatch(const Stretch& stretch) {
  constexpr size_t kMaxSections = 64;  // With no more, a batch is sure to be within kMaxBatchBytes.
  return stretch.rows.size() == kMaxBatchRows && stretch.index->batch().sections.size() <= kMaxSections &&
         std::ranges::is_sorted(stretch.rows);
}

PackedRecords CopyFullBatch(const Stretch& stretch) {
  return {
      stretch.scan,
      {stretch.scan->run().id, stretch.index->batch(), {stretch.positions.begin(), stretch.positions.end()}}};
}

}  // namespace

std::optional<PackedRecords> Packer::Next() {
  PackedRecords packed{};
  BatchBuilder builder;
  while (builder.HasRoom(1)) {
    if (!stretch_ || stretch_->rows.empty()) stretch_ = merge_.Next();
    if (!stretch_ || (packed.scan != nullptr && packed.scan != stretch_->scan)) break;
    if (packed.scan == nullptr && IsFullBatch(*stretch_)) {
      PackedRecords whole = CopyFullBatch(*stretch_);
      stretch_.reset();
      return whole;
    }
    std::vector<uint64_t>& positions = packed.records.positions;
    if (packed.scan == nullptr && is_long_) {
      builder = BatchBuilder(kMaxBatchRows);
      positions.reserve(kMaxBatchRows);
    }
    packed.scan = stretch_->scan;
    const size_t taken = builder.AppendRows(*stretch_->index, stretch_->rows);
    positions.resize(positions.size() + taken);
    std::ranges::transform(stretch_->rows.first(taken), std::span(positions).last(taken).begin(),
                           [from = stretch_->positions](Row row) { return from[row]; });
    stretch_->rows = stretch_->rows.subspan(taken);
  }
  if (packed.scan == nullptr) return std::nullopt;
  packed.records.run = packed.scan->run().id;
  is_long_ = builder.size() == kMaxBatchRows;
  packed.records.batch = builder.Take();
  return packed;
}

}  // namespace shaderlog::daemon
