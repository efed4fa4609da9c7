#include "daemon/analysis/visible_fragments.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace shaderlog::daemon {
namespace {

// A time, and then a pixel's invocation key.
using PixelInTime = std::pair<uint64_t, uint64_t>;

constexpr PixelInTime kPastAllPixels{kAbsent, kAbsent};

// A depth buffer that is a sorted list, so that its size doesn't depend on where the pixels are. Each pass
// resolves the pixels from `from_` up to `until_`. When memory runs short, the highest pixels are dropped,
// and the next pass starts with them.
class DepthResolver {
 public:
  DepthResolver(Samples& samples, const Slice& slice, Domain over, size_t budget)
      : samples_(samples),
        slice_(slice),
        over_(over),
        capacity_(std::max<size_t>(budget / sizeof(Fragment) * 2 / 3, 2)) {}  // Sorting takes a third.

  void Run(const std::function<void(uint64_t, std::span<const Sample>)>& visit) {
    while (from_ != kPastAllPixels) {
      for (const BlockRef& block : samples_.blocks()) {
        if (!MayBeInPass(block)) continue;
        samples_.ForEachIn(block, slice_, [&](const Section& section, std::span<const Sample> samples) {
          for (const Sample& sample : samples) Add(section.origin, sample);
        });
      }
      KeepWinners();
      for (const Fragment& winner : fragments_) visit(winner.time, {&winner.sample, 1});
      fragments_.clear();
      from_ = std::exchange(until_, kPastAllPixels);
    }
  }

 private:
  struct Fragment {
    PixelInTime pixel() const { return {time, sample.key}; }

    uint64_t time = 0;
    std::optional<uint64_t> dispatch;
    Sample sample;
  };

  bool MayBeInPass(const BlockRef& block) const {
    const Interval times = over_ == Domain::kInvocation
                               ? Interval{0, 0}
                               : block.bounds[over_ == Domain::kFrame ? Field::kFrame : Field::kDispatch];
    const Interval keys = block.bounds[Field::kInvocation];
    return PixelInTime(times.last, keys.last) >= from_ && PixelInTime(times.first, keys.first) < until_;
  }

  void Add(const Origin& origin, const Sample& sample) {
    const Fragment fragment{TimeOf(origin, over_), origin.dispatch, sample};
    if (fragment.pixel() < from_ || fragment.pixel() >= until_) return;
    fragments_.push_back(fragment);
    if (fragments_.size() < capacity_) return;
    KeepWinners();
    if (fragments_.size() <= capacity_ / 2) return;
    until_ = fragments_[capacity_ / 2].pixel();
    fragments_.resize(capacity_ / 2);
  }

  // The higher rank wins.
  auto RankOf(const Fragment& fragment) const {
    const float depth = fragment.sample.depth;
    return std::tuple(samples_.pooling() == Pooling::kNearest ? -depth : depth, fragment.dispatch,
                      fragment.sample.primitive);
  }

  void KeepWinners() {
    std::ranges::stable_sort(fragments_, {}, &Fragment::pixel);
    size_t kept = 0;
    for (const Fragment& fragment : fragments_) {
      if (kept == 0 || fragments_[kept - 1].pixel() != fragment.pixel()) {
        fragments_[kept++] = fragment;
      } else if (RankOf(fragment) >= RankOf(fragments_[kept - 1])) {
        fragments_[kept - 1] = fragment;
      }
    }
    fragments_.resize(kept);
  }

  Samples& samples_;
  const Slice& slice_;
  const Domain over_;
  const size_t capacity_;
  PixelInTime from_, until_ = kPastAllPixels;
  std::vector<Fragment> fragments_;  // Those of one pixel are in the order of their records.
};

}  // namespace

uint64_t TimeOf(const Origin& origin, Domain over) {
  if (over == Domain::kInvocation) return 0;
  return (over == Domain::kFrame ? origin.frame : origin.dispatch).value_or(kAbsent);
}

void ForEachShown(Samples& samples, const Slice& slice, Domain over,
                  const std::function<void(uint64_t time, std::span<const Sample>)>& visit, size_t budget) {
  if (HidesFragments(samples.pooling())) return DepthResolver(samples, slice, over, budget).Run(visit);
  samples.ForEach(slice, [&](const Section& section, std::span<const Sample> some) {
    visit(TimeOf(section.origin, over), some);
  });
}

}  // namespace shaderlog::daemon
