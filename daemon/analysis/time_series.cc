#include <algorithm>
#include <cmath>
#include <map>

#include "daemon/analysis/analysis.h"
#include "daemon/analysis/visible_fragments.h"

namespace shaderlog::daemon {
namespace {

using ChannelBuckets = std::array<TimeBucket, PlotQuestion::kMaxChannels>;

TimeBucket BucketOf(double value) {
  if (std::isfinite(value)) return {.records = 1, .min = value, .max = value, .mean = value};
  return {.records = 1, .nans = std::isnan(value), .infinities = std::isinf(value)};
}

void AddToBucket(TimeBucket& total, const TimeBucket& part) {
  if (part.finite() != 0) {
    const bool is_first = total.finite() == 0;
    total.min = is_first ? part.min : std::min(total.min, part.min);
    total.max = is_first ? part.max : std::max(total.max, part.max);
    const double share =
        static_cast<double>(part.finite()) / static_cast<double>(total.finite() + part.finite());
    total.mean = std::lerp(total.mean, part.mean, share);
  }
  total.records += part.records;
  total.nans += part.nans;
  total.infinities += part.infinities;
}

// Pools samples by their time. Whenever there are too many buckets, it joins them in pairs.
class Timeline {
 public:
  Timeline(size_t channels, uint32_t max_buckets)
      : channels_(channels), max_buckets_(std::max(max_buckets, 2U)) {}

  void Add(uint64_t time, std::span<const Sample> samples) {
    times_ = {std::min(times_.first, time), std::max(times_.last, time)};
    while (times_.last / step_ - times_.first / step_ >= max_buckets_) JoinPairs();
    ChannelBuckets& buckets = buckets_[time / step_];
    for (size_t channel = 0; channel < channels_; ++channel) {
      for (const Sample& sample : samples) AddToBucket(buckets[channel], BucketOf(sample.values[channel]));
    }
  }

  std::vector<TimeSeries> Finish() const {
    if (buckets_.empty()) return {};
    const uint64_t first = times_.first / step_;
    std::vector series(channels_, TimeSeries{times_.first, times_.last, step_,
                                             std::vector<TimeBucket>(times_.last / step_ - first + 1)});
    for (const auto& [number, buckets] : buckets_) {
      for (size_t channel = 0; channel < channels_; ++channel)
        series[channel].buckets[number - first] = buckets[channel];
    }
    return series;
  }

 private:
  void JoinPairs() {
    std::map<uint64_t, ChannelBuckets> joined;
    for (const auto& [number, buckets] : buckets_) {
      for (size_t channel = 0; channel < channels_; ++channel)
        AddToBucket(joined[number / 2][channel], buckets[channel]);
    }
    buckets_ = std::move(joined);
    step_ *= 2;
  }

  const size_t channels_;
  const uint32_t max_buckets_;  // Two can cover any times with a step that doesn't overflow.
  Interval times_ = kEmptyInterval;
  uint64_t step_ = 1;
  std::map<uint64_t, ChannelBuckets> buckets_;  // By time / step_.
};

}  // namespace

std::vector<TimeSeries> MakeTimeSeries(RunScan& scan, const PlotQuestion& question,
                                       std::span<const Expression> channels, size_t budget) {
  Samples samples(scan, question, channels);
  Timeline timeline(samples.channels(), question.max_width);
  bool has_timeless = false;
  const auto add = [&](uint64_t time, std::span<const Sample> some) {
    has_timeless |= time == kAbsent;
    if (time != kAbsent) timeline.Add(time, some);
  };
  ForEachShown(samples, {}, question.over, add, budget);
  samples.ReportUnranked();
  if (has_timeless) {
    scan.context().SendNotice(
        {"scope", fmt::format("records that don't know their {} are left out", kDomainNames[question.over])});
  }
  return timeline.Finish();
}

}  // namespace shaderlog::daemon
