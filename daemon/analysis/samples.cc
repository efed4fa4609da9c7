#include "daemon/analysis/samples.h"

#include <algorithm>
#include <cmath>

#include "lib/expression/evaluation.h"

namespace shaderlog::daemon {
namespace {

using ValuesByRow = std::vector<std::optional<double>>;

uint64_t FindFirstUnfinishedFrame(RunScan& scan) {
  if (scan.run().state != RunState::kRunning) return kAbsent;
  const RunCounters& counters = scan.run().counters;
  uint64_t frame = counters.frames;
  if (counters.unfinished_submits.empty()) return frame;
  const uint64_t oldest = std::ranges::min(counters.unfinished_submits);
  for (const BlockRef& block : scan.FindCommands()) {
    if (block.bounds[Field::kSubmit].last < oldest) continue;
    for (const Command& command : scan.ReadCommands(block)) {
      if (command.origin.submit >= oldest) frame = std::min(frame, command.origin.frame.value_or(kAbsent));
    }
  }
  return frame;
}

}  // namespace

bool Slice::Holds(const Section& section) const {
  return (!stage || section.stage == stage) && (!frame || section.origin.frame == frame) &&
         (!dispatch || section.origin.dispatch.value_or(kAbsent) == dispatch);
}

Samples::Samples(RunScan& scan, const PlotQuestion& question, std::span<const Expression> channels)
    : scan_(scan), question_(question), channels_(channels), blocks_(scan.FindRecords()) {}

std::vector<BlockRef> Samples::BlocksOf(const Slice& slice) {
  if (slice.frame) return scan_.FindRecordsOfFrame(*slice.frame);
  std::vector<BlockRef> blocks;
  std::ranges::copy_if(blocks_, std::back_inserter(blocks), [&](const BlockRef& block) {
    return !slice.dispatch || block.bounds[Field::kDispatch].Contains(*slice.dispatch);
  });
  return blocks;
}

void Samples::ForEachIn(const BlockRef& block, const Slice& slice, const Visit& visit) {
  const bool ranks = HidesFragments(pooling());
  const auto [records, rows] =
      scan_.Select(block, ranks || !channels_.empty() ? Detail::kValues : Detail::kIds);
  if (rows.empty()) return;
  const Batch& batch = records->batch;
  const auto evaluate = [&, &rows = rows](const Expression& expression) {
    return Evaluate(expression, scan_.definitions(), batch, rows);
  };
  std::vector<ValuesByRow> values;
  for (const Expression& channel : channels_) values.push_back(evaluate(channel));
  if (values.empty()) values.emplace_back(batch.size(), 1.0);
  const ValuesByRow depths = ranks ? evaluate(Expression::Parse("fragment.depth")) : ValuesByRow();
  const ValuesByRow primitives = ranks ? evaluate(Expression::Parse("fragment.primitive")) : ValuesByRow();

  std::vector<Sample> samples;
  for (const Section& section : batch.sections) {
    if (!slice.Holds(section) || !Wants(section)) continue;
    samples.clear();
    for (const Row row : std::span(std::ranges::lower_bound(rows, section.begin),
                                   std::ranges::lower_bound(rows, section.end))) {
      if (!values[0][row]) continue;
      Sample sample{batch.invocations[row]};
      for (size_t i = 0; i < values.size(); ++i) sample.values[i] = values[i][row].value_or(0);
      if (ranks) sample.primitive = static_cast<uint32_t>(primitives[row].value_or(0));
      if (ranks && pooling() != Pooling::kLast) sample.depth = static_cast<float>(depths[row].value_or(NAN));
      if (std::isnan(sample.depth)) {
        has_unranked_ = true;
      } else if (sample.key != kNoInvocation || question_.over != Domain::kInvocation) {
        samples.push_back(sample);
      }
    }
    if (!samples.empty()) visit(section, samples);
  }
}

void Samples::ForEach(const Slice& slice, const Visit& visit) {
  for (const BlockRef& block : BlocksOf(slice)) ForEachIn(block, slice, visit);
}

bool Samples::Wants(const Section& section) {
  if (HidesFragments(pooling()) && section.stage != Stage::kFragment) return false;
  return !question_.skips_unfinished || !section.origin.frame || !IsUnfinished(*section.origin.frame);
}

bool Samples::IsUnfinished(uint64_t frame) {
  if (!first_unfinished_frame_) first_unfinished_frame_ = FindFirstUnfinishedFrame(scan_);
  return frame >= *first_unfinished_frame_;
}

void Samples::ReportUnranked() const {
  if (!has_unranked_) return;
  scan_.context().SendNotice(
      {"scope",
       "fragments that have no depth are left out: their shader writes its own, or an older shaderlog "
       "captured them; '--pool last' needs none"});
}

}  // namespace shaderlog::daemon
