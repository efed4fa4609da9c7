#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "daemon/store/stored_run.h"

namespace shaderlog::daemon {

// The file that lists the runs whose segments have all been evicted. It is to them what segments are to other
// runs: the source from which the catalog is rebuilt.
class EmptiedRuns {
 public:
  explicit EmptiedRuns(std::string path) : path_(std::move(path)) {}

  // Returns the runs that can be read, without segments.
  std::vector<StoredRun> Load() const;
  // Replaces the list with those of `runs` that have no segment. If the disk refuses that, it removes the
  // list, which might bring a deleted run back, and returns false.
  bool Save(std::span<const RunPointer> runs);
  // Any thread may call it.
  uint64_t disk_bytes() const { return disk_bytes_; }

 private:
  const std::string path_;
  std::atomic<uint64_t> disk_bytes_ = 0;
};

}  // namespace shaderlog::daemon
