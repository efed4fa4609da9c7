#include "daemon/query/packer.h"

namespace shaderlog::daemon {

std::optional<EncodedBatch> Packer::Next() {
  EncodedBatch parcel;
  BatchBuilder builder;
  while (builder.HasRoom(1)) {
    if (!stretch_ || stretch_->rows.empty()) stretch_ = merge_.Next();
    if (!stretch_ || (parcel.scan != nullptr && parcel.scan != stretch_->scan)) break;
    parcel.scan = stretch_->scan;
    const size_t taken = builder.AppendRows(*stretch_->index, stretch_->rows);
    for (const SortKey& key : stretch_->keys.first(taken)) parcel.records.positions.push_back(key.back());
    stretch_->rows = stretch_->rows.subspan(taken);
    stretch_->keys = stretch_->keys.subspan(taken);
  }
  if (parcel.scan == nullptr) return std::nullopt;
  parcel.records.batch = builder.Take();
  return parcel;
}

}  // namespace shaderlog::daemon
