#pragma once

#include <optional>

#include "daemon/query/merge.h"

namespace shaderlog::daemon {

// Records of one run, in the merge's order.
struct PackedRecords {
  RunScan* scan = nullptr;
  Records records;
};

// Packs a merge's output into batches that are as full as a reply allows.
class Packer {
 public:
  // The merge must outlive the packer.
  explicit Packer(Merge& merge) : merge_(merge) {}

  // Returns nothing at the end of the merge.
  std::optional<PackedRecords> Next();

 private:
  Merge& merge_;
  std::optional<Stretch> stretch_;  // The rows that didn't fit in the last batch.
  bool is_long_ = false;            // The last batch was full, so the next one probably will be.
};

}  // namespace shaderlog::daemon
