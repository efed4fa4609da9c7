#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "agent/layer/commands/recording.h"
#include "agent/layer/resources/resources.h"
#include "agent/layer/watch/rules.h"
#include "agent/layer/watch/staging.h"

namespace shaderlog::agent {

// A copy of a target.
struct StagedTarget {
  // Plans a copy of the target as it is then, or of an earlier copy.
  static StagedTarget Of(const Target& target, Staging& staging, const StagedTarget* earlier = nullptr);

  Target target;
  Staged data;
  std::optional<Staged> cursor;
};

// What may have written a target between two snapshots.
struct Writes {
  Target target;
  std::vector<size_t> commands;  // By their place in the submit.
  // Each of these three is known only if all the shaders agree on it.
  std::optional<ShaderId> shader;
  std::optional<Stage> stage;
  Grid grid;
  std::shared_ptr<const spirv::WrittenBuffer> declaration;  // The last shader's that has one.
  bool follows_clear = false;
  bool was_cleared = false;                   // After some of them, so that what they wrote is gone.
  const StagedTarget* inline_copy = nullptr;  // The snapshot, if a recording takes it.
};

// Replays recordings in the order in which they run, to find what they do to watched buffers.
class WriteTracker {
 public:
  // How far a recording has been followed.
  struct Position {
    size_t step = 0;
    size_t event = 0;
    Bindings bindings;
  };

  WriteTracker(WatchRules& rules, const Resources& resources) : rules_(rules), resources_(resources) {}

  // Announces a recording that is to be followed. One that runs twice overwrites its own snapshots, so only
  // those of its last execution count.
  void Expect(const Recording& recording);
  // Goes on from `position` to the recording's present end.
  void Follow(const Recording& recording, Position& position);
  // All that was found since the last call, each target's in order.
  std::vector<Writes> Take();

 private:
  void Apply(const ResourceUsageLog::Event& event, const Recording& recording, Bindings& bindings);
  void AddWrite(const Match& match, const Work& work);
  void AddOverwrite(const VkDescriptorBufferInfo& range);

  WatchRules& rules_;
  const Resources& resources_;
  std::map<const Recording*, int> executions_left_;
  size_t commands_ = 0;
  std::vector<Writes> found_;
  // These two are by the target's start.
  std::map<Target, size_t> open_;  // The entries of `found_` that await their snapshot.
  std::vector<VkDescriptorBufferInfo> overwrites_;
  std::map<Target, size_t> overwrites_seen_;  // How many came before the target's last snapshot.
};

// The snapshots that --watch-every dispatch records among one recording's own commands. The recording has it
// attached as a shared_ptr, and has a Marker for each of the copies.
//
// Each submit of the recording ends by copying the copies, so that it can run again before they have been
// read.
struct InlineSnapshots {
  InlineSnapshots(WatchRules& rules, const Resources& resources, StagingPool& pool)
      : tracker(rules, resources), staging(pool) {}

  WriteTracker tracker;
  WriteTracker::Position position;
  Staging staging;
  std::deque<StagedTarget> copies;

  // The Watcher's planning_mutex_ guards these two.
  std::set<std::shared_ptr<Buffer>> sources;
  std::vector<std::shared_ptr<void>> holds;  // They keep the sources that the program has destroyed.
};

}  // namespace shaderlog::agent
