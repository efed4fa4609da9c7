#include "daemon/query/packer.h"

#include <algorithm>

namespace shaderlog::daemon {

std::optional<PackedRecords> Packer::Next() {
  PackedRecords packed{};
  BatchBuilder builder;
  while (builder.HasRoom(1)) {
    if (!stretch_ || stretch_->rows.empty()) stretch_ = merge_.Next();
    if (!stretch_ || (packed.scan != nullptr && packed.scan != stretch_->scan)) break;
    packed.scan = stretch_->scan;
    const size_t taken = builder.AppendRows(*stretch_->index, stretch_->rows);
    std::vector<uint64_t>& positions = packed.records.positions;
    positions.resize(positions.size() + taken);
    std::ranges::transform(stretch_->keys.first(taken), std::span(positions).last(taken).begin(),
                           [](const SortKey& key) { return key.back(); });
    stretch_->rows = stretch_->rows.subspan(taken);
    stretch_->keys = stretch_->keys.subspan(taken);
  }
  if (packed.scan == nullptr) return std::nullopt;
  packed.records.run = packed.scan->run().id;
  packed.records.batch = builder.Take();
  return packed;
}

}  // namespace shaderlog::daemon
