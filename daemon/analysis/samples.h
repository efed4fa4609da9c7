// The values that a plot is made from.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "daemon/query/run_scan.h"
#include "lib/record/analysis.h"

namespace shaderlog::daemon {

using ChannelValues = std::array<double, PlotQuestion::kMaxChannels>;

// One record's part in a plot.
struct Sample {
  uint64_t key = kNoInvocation;
  ChannelValues values{};
  // These two are set only if the pooling needs them. A primitive that isn't known counts as 0.
  float depth = 0;
  uint32_t primitive = 0;
};

// A part of a run. What is absent doesn't narrow it.
struct Slice {
  bool Holds(const Section& section) const;

  std::optional<Stage> stage;
  std::optional<uint64_t> frame;
  std::optional<uint64_t> dispatch;  // kAbsent selects the records that have none.
};

// Reads a sample from each matching record that has the first channel's value. With no channels, that value
// is 1. A pooling that hides fragments gets only the fragments that it can rank.
class Samples {
 public:
  using Visit = std::function<void(const Section&, std::span<const Sample>)>;

  // All the arguments must outlive it.
  Samples(RunScan& scan, const PlotQuestion& question, std::span<const Expression> channels);

  size_t channels() const { return std::max<size_t>(channels_.size(), 1); }
  Pooling pooling() const { return question_.pooling; }
  // Returns the blocks that may have samples of the slice, in order of position.
  std::vector<BlockRef> BlocksOf(const Slice& slice);

  // Both visit each section that has any samples.
  void ForEachIn(const BlockRef& block, const Slice& slice, const Visit& visit);
  void ForEach(const Slice& slice, const Visit& visit);

  // Whether the program may yet add records to the frame.
  bool IsUnfinished(uint64_t frame);
  // Sends a notice if it has left out any fragment for lack of a depth.
  void ReportUnranked() const;

 private:
  bool Wants(const Section& section);

  RunScan& scan_;
  const PlotQuestion& question_;
  std::span<const Expression> channels_;
  std::vector<BlockRef> blocks_;
  std::optional<uint64_t> first_unfinished_frame_;  // Found when it is first needed.
  bool has_unranked_ = false;
};

}  // namespace shaderlog::daemon
