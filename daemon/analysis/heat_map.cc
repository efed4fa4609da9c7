#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "daemon/analysis/analysis.h"
#include "daemon/analysis/visible_fragments.h"

namespace shaderlog::daemon {
namespace {

// A shorter line of threads isn't worth breaking.
constexpr uint64_t kShortestRow = 64;

void Widen(Interval& range, uint64_t number) {
  range = {std::min(range.first, number), std::max(range.last, number)};
}

// What a map shows.
struct Subject {
  Slice slice;
  HeatMap map;  // Without its plane and cells.
};

// Finds the last dispatch that has samples, and its last stage that has any. For a draw, that is usually the
// fragment stage.
std::optional<SectionHeader> FindLastSection(Samples& samples) {
  // Records without a dispatch rank below all others. But they widen their block's range of dispatches to the
  // very top, so such a block may hold any rank.
  const auto rank = [](const SectionHeader& section) {
    return std::pair(section.origin.dispatch.value_or(kAbsent) + 1, section.stage);
  };
  const auto highest_rank = [](const BlockRef& block) {
    return std::pair(std::min(block.bounds[Field::kDispatch].last, kAbsent - 1) + 1,
                     static_cast<Stage>(block.bounds[Field::kStage].last));
  };
  std::vector<BlockRef> blocks = samples.BlocksOf({});
  std::ranges::stable_sort(blocks, std::greater(), highest_rank);
  std::optional<SectionHeader> last;
  for (const BlockRef& block : blocks) {
    if (last && highest_rank(block) <= rank(*last)) break;
    samples.ForEachIn(block, {}, [&](const Section& section, std::span<const Sample>) {
      if (!last || rank(section) > rank(*last)) last = section;
    });
  }
  return last;
}

Subject OneDispatch(const SectionHeader& section) {
  return {{.stage = section.stage, .dispatch = section.origin.dispatch.value_or(kAbsent)},
          {{section.origin.dispatch, section.stage, section.grid}}};
}

// Returns nothing if no fragment of the frame has a sample.
std::optional<Subject> AllDraws(Samples& samples, uint64_t frame) {
  const Slice slice{.stage = Stage::kFragment, .frame = frame};
  std::set<std::optional<uint64_t>> draws;
  samples.ForEach(
      slice, [&](const Section& section, std::span<const Sample>) { draws.insert(section.origin.dispatch); });
  if (draws.empty()) return std::nullopt;
  return Subject{slice,
                 {.subject = {*draws.rbegin(), Stage::kFragment}, .frame = frame, .draws = draws.size()}};
}

// Lays invocations out on a plane, and pools the values of each square of them.
class Painter {
 public:
  Painter(Samples& samples, Subject subject, const PlotQuestion& question)
      : samples_(samples), slice_(subject.slice), question_(question), map_(std::move(subject.map)) {}

  // With `shows_whole_grid`, the maps cover the whole grid, and not just the box around the samples.
  std::vector<HeatMap> Paint(bool shows_whole_grid, size_t budget) {
    ChoosePlane(shows_whole_grid && map_.subject.grid.IsKnown() && map_.subject.grid.invocations() != 0);
    ChooseCells();
    channels_.assign(samples_.channels(), {map_, std::vector<uint64_t>(map_.values.size())});
    const auto add = [&](uint64_t, std::span<const Sample> samples) {
      for (const Sample& sample : samples) Add(sample);
    };
    ForEachShown(samples_, slice_, Domain::kInvocation, add, budget);
    std::vector<HeatMap> maps;
    for (Channel& channel : channels_) maps.push_back(std::move(channel.map));
    return maps;
  }

 private:
  struct Channel {
    HeatMap map;
    std::vector<uint64_t> finite_counts;  // By cell.
  };

  template <typename Visit>
  void ForEachKey(const Visit& visit) {
    samples_.ForEach(slice_, [&](const Section&, std::span<const Sample> samples) {
      for (const Sample& sample : samples) visit(sample.key);
    });
  }

  void Add(const Sample& sample) {
    const uint64_t x = sample.key % map_.row_length;
    const uint64_t y = sample.key / map_.row_length;
    if (!xs_.Contains(x) || !ys_.Contains(y)) return;
    const size_t cell = (y - ys_.first) / map_.cell_side * map_.width + (x - xs_.first) / map_.cell_side;
    for (size_t i = 0; i < channels_.size(); ++i) {
      auto& [map, finite_counts] = channels_[i];
      const double value = sample.values[i];
      const CellState state = std::isnan(value)   ? CellState::kNan
                              : std::isinf(value) ? CellState::kInfinite
                                                  : CellState::kFinite;
      map.states[cell] = std::max(map.states[cell], state);
      if (state != CellState::kFinite) continue;
      ++finite_counts[cell];
      Pool(map.values[cell], finite_counts[cell], value);
    }
  }

  // In every plane, a key is x + y * row_length.
  void ChoosePlane(bool is_whole_grid) {
    const Grid& grid = map_.subject.grid;
    const Stage stage = map_.subject.stage;
    if (is_whole_grid) {
      keys_ = {0, grid.invocations() - 1};
    } else {
      ForEachKey([&](uint64_t key) { Widen(keys_, key); });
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
      ForEachKey([&](uint64_t key) { Widen(xs_, key % map_.row_length); });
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
    } else if (question_.pooling == Pooling::kMin) {
      pooled = std::min(pooled, value);
    } else if (question_.pooling == Pooling::kMax) {
      pooled = std::max(pooled, value);
    } else {
      pooled += value / static_cast<double>(count) - pooled / static_cast<double>(count);
    }
  }

  Samples& samples_;
  const Slice slice_;
  const PlotQuestion& question_;
  HeatMap map_;  // What each channel's map starts as.
  std::vector<Channel> channels_;
  Interval keys_ = kEmptyInterval, xs_ = kEmptyInterval, ys_ = kEmptyInterval;
};

}  // namespace

std::vector<HeatMap> MakeHeatMaps(RunScan& scan, const PlotQuestion& question,
                                  std::span<const Expression> channels, size_t budget) {
  Samples samples(scan, question, channels);
  std::vector<HeatMap> maps;
  if (const std::optional<SectionHeader> last = FindLastSection(samples)) {
    const std::optional<uint64_t> frame = last->origin.frame;
    const std::optional<Subject> draws =
        question.composes_draws && frame ? AllDraws(samples, *frame) : std::nullopt;
    if (draws && samples.IsUnfinished(*frame)) {
      scan.context().SendNotice(
          {"timing",
           fmt::format("frame {} is still being drawn; 'plot --follow' shows only whole frames", *frame)});
    }
    maps = Painter(samples, draws.value_or(OneDispatch(*last)), question)
               .Paint(!scan.filter().TestsInvocations(), budget);
  }
  samples.ReportUnranked();
  return maps;
}

}  // namespace shaderlog::daemon
