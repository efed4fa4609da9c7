#pragma once

#include <map>
#include <optional>
#include <vector>

#include "daemon/query/run_scan.h"

namespace shaderlog::daemon {

// Has the workers select from a scan's blocks, ahead of a caller that takes them more or less in order.
// Blocks are read in groups, and only a few groups ahead, which bounds the memory. A short scan doesn't use
// the workers.
class ReadAhead {
 public:
  // The scan must outlive this.
  ReadAhead(RunScan& scan, std::vector<BlockRef> blocks, Detail detail);

  const std::vector<BlockRef>& blocks() const { return blocks_; }
  // Returns what RunScan::Select does for that block. Any block may be taken at any time, and more than once.
  Selection Take(size_t index);

 private:
  // An element is unset if its block couldn't be read, or has been taken.
  using Group = std::vector<std::optional<Selection>>;

  void StartGroupsAfter(size_t group);
  Group ReadGroup(size_t group) const;

  RunScan& scan_;
  const std::vector<BlockRef> blocks_;
  const Detail detail_;
  size_t group_size_ = 0;  // In blocks. It is 0 if none are read ahead.
  size_t next_group_ = 1;
  // By number of group. The tasks use the other members, so they must be destroyed first.
  std::map<size_t, WorkerPool::Task<Group>> pending_;
};

}  // namespace shaderlog::daemon
