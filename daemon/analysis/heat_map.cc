#include <algorithm>
#include <bit>
#include <cmath>

#include "daemon/analysis/analysis.h"
#include "lib/expression/evaluation.h"

namespace shaderlog::daemon {
namespace {

// A shorter line of threads isn't worth breaking.
constexpr uint64_t kShortestRow = 64;

void Widen(Interval& range, uint64_t number) {
  range = {std::min(range.first, number), std::max(range.last, number)};
}

// The matching records that have an invocation and the value, which is 1 if there is no expression.
class Samples {
 public:
  Samples(RunScan& scan, const std::optional<Expression>& value)
      : scan_(scan), value_(value), blocks_(scan.FindRecords()) {}

  // Returns the last dispatch that has samples, and its last stage that has any. For a draw, that is usually
  // the
  // fragment stage.
  std::optional<Invocation> FindSubject() {
    // Records without a dispatch rank below all others. But they widen their block's range of dispatches to
    // the
    // very top, so such a block may hold any rank.
    const auto rank = [](const Invocation& at) {
      return std::pair(at.dispatch.value_or(kAbsent) + 1, at.stage);
    };
    const auto highest_rank = [](const BlockRef& block) {
      return std::pair(std::min(block.bounds[Field::kDispatch].last, kAbsent - 1) + 1,
                       static_cast<Stage>(block.bounds[Field::kStage].last));
    };
    std::ranges::stable_sort(blocks_, std::greater(), highest_rank);
    std::optional<Invocation> subject;
    for (const BlockRef& block : blocks_) {
      if (subject && highest_rank(block) <= rank(*subject)) break;
      ForEachIn(block, [&](const Section& section, uint64_t, double) {
        const Invocation candidate{section.origin.dispatch, section.stage, section.grid};
        if (!subject || rank(candidate) > rank(*subject)) subject = candidate;
      });
    }
    return subject;
  }

  // Calls `visit(key, value)` for each sample of one dispatch and stage.
  template <typename Visit>
  void ForEachOf(const Invocation& subject, const Visit& visit) {
    for (const BlockRef& block : blocks_) {
      if (!block.bounds[Field::kDispatch].Contains(subject.dispatch.value_or(kAbsent))) continue;
      ForEachIn(block, [&](const Section& section, uint64_t key, double value) {
        if (section.origin.dispatch == subject.dispatch && section.stage == subject.stage) visit(key, value);
      });
    }
  }

 private:
  template <typename Visit>
  void ForEachIn(const BlockRef& block, const Visit& visit) {
    const auto [records, rows] = scan_.Select(block, value_ ? Detail::kValues : Detail::kIds);
    if (rows.empty()) return;
    const Batch& batch = records->batch;
    const std::vector<std::optional<double>> values =
        value_ ? Evaluate(*value_, scan_.definitions(), batch, rows)
               : std::vector(batch.size(), std::optional(1.0));
    auto section = batch.sections.begin();
    for (const Row row : rows) {
      while (row >= section->end) ++section;
      if (values[row] && batch.invocations[row] != kNoInvocation) {
        visit(*section, batch.invocations[row], *values[row]);
      }
    }
  }

  RunScan& scan_;
  const std::optional<Expression>& value_;
  std::vector<BlockRef> blocks_;
};

// Lays invocations out on a plane, and pools the values of each square of them.
class Painter {
 public:
  Painter(Samples& samples, const Invocation& subject, const PlotQuestion& question)
      : samples_(samples), question_(question), map_{subject} {}

  // With `shows_whole_grid`, the map covers the whole grid, and not just the box around the samples.
  HeatMap Paint(bool shows_whole_grid) {
    ChoosePlane(shows_whole_grid && map_.subject.grid.IsKnown() && map_.subject.grid.invocations() != 0);
    ChooseCells();
    std::vector<uint64_t> finite_counts(map_.values.size());
    samples_.ForEachOf(map_.subject, [&](uint64_t key, double value) {
      const uint64_t x = key % map_.row_length;
      const uint64_t y = key / map_.row_length;
      if (!xs_.Contains(x) || !ys_.Contains(y)) return;
      const size_t cell = (y - ys_.first) / map_.cell_side * map_.width + (x - xs_.first) / map_.cell_side;
      const CellState state = std::isnan(value)   ? CellState::kNan
                              : std::isinf(value) ? CellState::kInfinite
                                                  : CellState::kFinite;
      map_.states[cell] = std::max(map_.states[cell], state);
      if (state != CellState::kFinite) return;
      ++finite_counts[cell];
      Pool(map_.values[cell], finite_counts[cell], value);
    });
    return std::move(map_);
  }

 private:
  // In every plane, a key is x + y * row_length.
  void ChoosePlane(bool is_whole_grid) {
    const Grid& grid = map_.subject.grid;
    const Stage stage = map_.subject.stage;
    if (is_whole_grid) {
      keys_ = {0, grid.invocations() - 1};
    } else {
      samples_.ForEachOf(map_.subject, [&](uint64_t key, double) { Widen(keys_, key); });
    }

    const bool is_line = IsKeyedByThread(stage) ? !grid.IsKnown() || grid.invocations() == grid.width()
                                                : stage == Stage::kVertex && keys_.last >> 32 == 0;
    if (is_line) {
      const auto side = static_cast<uint64_t>(std::sqrt(static_cast<double>(keys_.last - keys_.first)));
      map_.plane = Plane::kThreads;
      map_.row_length = std::max(std::bit_ceil(side), kShortestRow);
    } else if (IsKeyedByThread(stage)) {
      map_.plane = Plane::kGlobal;
      map_.row_length = grid.width();
    } else {
      map_.plane = stage == Stage::kFragment ? Plane::kPixel : Plane::kPair;
      map_.row_length = PairKey(0, 1);
    }

    ys_ = {keys_.first / map_.row_length, keys_.last / map_.row_length};
    if (is_whole_grid) {
      xs_ = {0, std::min(keys_.last, map_.row_length - 1)};
    } else {
      samples_.ForEachOf(map_.subject, [&](uint64_t key, double) { Widen(xs_, key % map_.row_length); });
    }
  }

  void ChooseCells() {
    // Records that were evicted since the subject was found leave these empty.
    if (xs_.first > xs_.last || ys_.first > ys_.last) xs_ = ys_ = {0, 0};
    const uint64_t x_span = xs_.last - xs_.first;
    const uint64_t y_span = ys_.last - ys_.first;
    map_.left = xs_.first;
    map_.top = ys_.first;
    map_.cell_side = std::max(x_span / question_.max_width, y_span / question_.max_height) + 1;
    map_.width = static_cast<uint32_t>(x_span / map_.cell_side + 1);
    map_.states.assign(map_.width * (y_span / map_.cell_side + 1), CellState::kNeverLogged);
    map_.values.assign(map_.states.size(), 0);
    if (map_.plane != Plane::kThreads) return;
    for (size_t cell = 0; cell < map_.states.size(); ++cell) {
      const uint64_t x = map_.left + cell % map_.width * map_.cell_side;
      const uint64_t y = map_.top + cell / map_.width * map_.cell_side;
      if (x + y * map_.row_length > keys_.last) map_.states[cell] = CellState::kOutside;
    }
  }

  // `value` is the cell's `count`th.
  void Pool(double& pooled, uint64_t count, double value) const {
    if (count == 1 || question_.value.empty()) {
      pooled += value;
    } else if (question_.pooling == Pooling::kMean) {
      pooled += value / static_cast<double>(count) - pooled / static_cast<double>(count);
    } else {
      pooled = question_.pooling == Pooling::kMin ? std::min(pooled, value) : std::max(pooled, value);
    }
  }

  Samples& samples_;
  const PlotQuestion& question_;
  HeatMap map_;
  Interval keys_ = kEmptyInterval, xs_ = kEmptyInterval, ys_ = kEmptyInterval;
};

}  // namespace

std::optional<HeatMap> MakeHeatMap(RunScan& scan, const PlotQuestion& question,
                                   const std::optional<Expression>& value) {
  Samples samples(scan, value);
  const std::optional<Invocation> subject = samples.FindSubject();
  if (!subject) return std::nullopt;
  return Painter(samples, *subject, question).Paint(!scan.filter().TestsInvocations());
}

}  // namespace shaderlog::daemon
