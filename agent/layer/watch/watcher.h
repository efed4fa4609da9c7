// Drains the program's own debug buffers. docs/architecture.md has the outline.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "agent/layer/watch/rules.h"
#include "agent/layer/watch/snapshot_reader.h"

namespace shaderlog::agent {

// The parts that one device needs for that.
struct Watcher {
  Watcher(const Driver& driver, Capture& capture, const Descriptors& sets, const AgentOptions& options)
      : inline_limit(options.buffer_bytes),
        descriptors(sets),
        rules(options.watch, buffers, capture.notices()),
        staging(driver),
        commands(driver),
        reader(capture) {}

  // Until it is, the layer only keeps books.
  bool is_active() const { return rules.any() && !is_finished; }

  // For the end of the run, once pending submits have had their time.
  void Finish() {
    is_finished = true;
    reader.Finish();
    rules.ReportUnused();
  }

  const uint64_t inline_limit;  // The bytes of one recording's own snapshots.
  Buffers buffers;
  const Descriptors& descriptors;
  WatchRules rules;
  StagingPool staging;
  CommandSupply commands;
  SnapshotReader reader;
  // Held from when buffers are picked for copying until the reader has the job, or `recorded` the copies.
  std::mutex planning_mutex;
  std::vector<std::weak_ptr<InlineSnapshots>> recorded;
  std::atomic<bool> is_finished = false;
};

}  // namespace shaderlog::agent
