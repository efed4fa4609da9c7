#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "agent/layer/submit/readback_reader.h"
#include "agent/layer/watch/own_commands.h"
#include "agent/layer/watch/snapshot.h"

namespace shaderlog::agent {

// The snapshots of one submit, and all that the GPU needs until it has made them.
struct SnapshotJob : Readback {
  SnapshotJob(StagingPool& pool, CommandSupply& supply, uint32_t family)
      : staging(pool), commands(supply, family) {}

  size_t bytes() const override { return staging.bytes(); }
  void Read(Capture& capture, BufferLog& log) const override {
    for (const Snapshot& snapshot : snapshots) ReadSnapshot(snapshot, tracked, capture, log);
  }
  bool CopiesAny(const std::function<bool(const Buffer&)>& test) const {
    return std::ranges::any_of(snapshots, [&](const Snapshot& snapshot) {
      const Target& target = snapshot.writes.target;
      return test(*target.data.buffer) || (target.cursor && test(*target.cursor->buffer));
    });
  }

  Staging staging;
  OwnCommands commands;
  std::vector<Snapshot> snapshots;
};

}  // namespace shaderlog::agent
