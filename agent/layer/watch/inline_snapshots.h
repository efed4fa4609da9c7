// --watch-every dispatch: snapshots that are recorded among the program's own commands.
#pragma once

#include <deque>
#include <memory>
#include <set>
#include <vector>

#include "agent/layer/watch/write_tracker.h"

namespace shaderlog::agent {

class CommandBuffer;

// Those of one recording. Each of its submits ends by copying them again, so that it can run again before
// they have been read.
struct InlineSnapshots {
  InlineSnapshots(WatchRules& rules, const Descriptors& descriptors, StagingPool& pool)
      : tracker(rules, descriptors), staging(pool) {}

  WriteTracker tracker;
  WriteTracker::Position position;
  Staging staging;
  std::deque<StagedTarget> copies;
  // Under the watcher's planning_mutex: the buffers that are copied, and what keeps those that the program
  // has destroyed.
  std::set<std::shared_ptr<Buffer>> sources;
  std::vector<std::shared_ptr<void>> holds;
};

// Copies the watched buffers that have been written since the last call. It must come outside any render
// pass, suspended ones included.
void SnapshotAfterWork(const CommandBuffer& commands, VkCommandBuffer handle);

}  // namespace shaderlog::agent
