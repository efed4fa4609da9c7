#pragma once

#include <map>
#include <optional>
#include <vector>

#include "daemon/query/run_scan.h"

namespace shaderlog::daemon {

// Has the workers select from a scan's blocks, ahead of a caller that takes them more or less in order.
// Blocks are read in groups, and only a few groups ahead. A short scan doesn't use the workers.
class ReadAhead {
 public:
  static constexpr size_t kDefaultBudget = 48 * kMiB;

  // The blocks that wait to be taken have about `budget` bytes at most. The scan must outlive this.
  ReadAhead(RunScan& scan, std::vector<BlockRef> blocks, Detail detail, size_t budget = kDefaultBudget);

  const std::vector<BlockRef>& blocks() const { return blocks_; }
  // Returns what RunScan::Select does for that block. Any block may be taken at any time, and more than once.
  Selection Take(size_t index);

 private:
  // An element is unset if its block wasn't read, or has been taken.
  using Group = std::vector<std::optional<Selection>>;

  std::optional<Selection> TakeFromGroup(size_t index);
  void StartGroupsAfter(size_t index);
  Group ReadGroup(size_t first, size_t count) const;

  RunScan& scan_;
  const std::vector<BlockRef> blocks_;
  const Detail detail_;
  const size_t group_bytes_;
  size_t largest_bytes_ = 1;  // Of the selections so far. It sets the size of the next groups.
  size_t next_block_ = 0;     // The first that no group has.
  // By the index just past the group's last block. The tasks use the other members, so they must be destroyed
  // first.
  std::map<size_t, WorkerPool::Task<Group>> pending_;
};

}  // namespace shaderlog::daemon
