// Packs a merge's output into batches for the viewer.
#pragma once

#include <optional>

#include "daemon/query/merge.h"

namespace shaderlog::daemon {

// Records of one run, in the merge's order.
struct EncodedBatch {
  RunScan* scan = nullptr;
  PlacedBatch records;
};

class Packer {
 public:
  // The merge must outlive it.
  explicit Packer(Merge& merge) : merge_(merge) {}

  std::optional<EncodedBatch> Next();

 private:
  Merge& merge_;
  std::optional<Stretch> stretch_;  // What didn't fit in the last parcel.
};

}  // namespace shaderlog::daemon
