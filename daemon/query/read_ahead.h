#pragma once

#include <future>
#include <map>
#include <optional>
#include <vector>

#include "daemon/query/run_scan.h"

namespace shaderlog::daemon {

// Selects from a scan's blocks on other threads, ahead of a caller that takes them more or less in order.
// A short scan starts no thread, and what waits to be taken has a bounded size.
class ReadAhead {
 public:
  // The scan must outlive it.
  ReadAhead(RunScan& scan, std::vector<BlockRef> blocks, Detail detail);

  const std::vector<BlockRef>& blocks() const { return blocks_; }
  // RunScan::Select of that block. Any may be taken at any time, and again.
  Selection Take(size_t index);

 private:
  // Unset for a block that couldn't be read, or has been taken.
  using Group = std::vector<std::optional<Selection>>;
  struct Pending {
    std::future<Group> future;
    Group group;
  };

  void StartGroupsAfter(size_t group);
  Group ReadGroup(size_t group) const;

  RunScan& scan_;
  const std::vector<BlockRef> blocks_;
  const Detail detail_;
  size_t group_size_ = 0;  // In blocks. 0 if none are read ahead.
  size_t next_group_ = 1;
  std::map<size_t, Pending> pending_;  // Last, since destroying it waits for the threads.
};

}  // namespace shaderlog::daemon
