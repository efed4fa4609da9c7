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
    std::vector<PixelBlock> blocks;
    for (const BlockRef& block : samples_.BlocksOf(slice_)) blocks.push_back({block});
    while (from_ != kPastAllPixels) {
      for (PixelBlock& block : blocks) {
        if (block.last >= from_ && block.first < until_) AddBlock(block);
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

  // A block, and once it has been read, the range of its pixels.
  struct PixelBlock {
    BlockRef block;
    PixelInTime first, last = kPastAllPixels;
  };

  void AddBlock(PixelBlock& block) {
    block.first = kPastAllPixels;
    block.last = {};
    samples_.ForEachIn(block.block, slice_, [&](const Section& section, std::span<const Sample> samples) {
      for (const Sample& sample : samples) {
        const Fragment fragment{TimeOf(section.origin, over_), section.origin.dispatch, sample};
        block.first = std::min(block.first, fragment.pixel());
        block.last = std::max(block.last, fragment.pixel());
        Add(fragment);
      }
    });
  }

  void Add(const Fragment& fragment) {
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
