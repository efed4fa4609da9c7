#include "viewer-cli/render/chart.h"

#include <algorithm>
#include <cmath>

#include "viewer-cli/render/analysis_results.h"

namespace shaderlog::cli {
namespace {

std::string_view PluralOf(Domain over) { return over == Domain::kFrame ? "frames" : "dispatches"; }

void AddBucket(JsonFields& fields, const TimeBucket& bucket) {
  if (bucket.finite() != 0) {
    fields.Add("min", ScalarOf(bucket.min))
        .Add("max", ScalarOf(bucket.max))
        .Add("mean", ScalarOf(bucket.mean));
  }
  fields.Add("nan", bucket.nans).Add("inf", bucket.infinities);
}

}  // namespace

Chart::Chart(RunId run, std::span<const TimeSeries> channels, const PlotQuestion& question,
             const ScaleOptions& options)
    : run_(run), channels_(channels), question_(question), scale_(options) {
  if (channels.size() > PlotQuestion::kMaxChannels)
    Fail("the daemon sent a plot of {} channels", channels.size());
  const bool shows_mean = question.pooling != Pooling::kMin && question.pooling != Pooling::kMax;
  has_band_ =
      shows_mean && channels.size() == 1 &&
      std::ranges::any_of(series().buckets, [](const auto& bucket) { return bucket.min < bucket.max; });
  for (size_t channel = 0; channel < channels.size(); ++channel) {
    if (channels[channel].buckets.size() != columns()) Fail("the daemon sent channels of different sizes");
    for (size_t column = 0; column < columns(); ++column) {
      const std::optional<double> value = ValueOf(channel, column);
      if (value) scale_.Include(*value);
      if (!value || !has_band_) continue;
      scale_.Include(series().buckets[column].min);
      scale_.Include(series().buckets[column].max);
    }
  }
}

std::string Chart::Title() const {
  const TimeSeries& all = series();
  return fmt::format("{}{}: run {}, {}", question_.value.empty() ? "records" : Printable(question_.value),
                     scale_.is_log() ? ", log scale" : "", static_cast<uint64_t>(run_),
                     all.first == all.last
                         ? fmt::format("{} {}", kDomainNames[question_.over], all.first)
                         : fmt::format("{} {}..{}", PluralOf(question_.over), all.first, all.last));
}

std::string Chart::Caption() const {
  const std::string_view unit = kDomainNames[question_.over];
  const bool hides = HidesFragments(question_.pooling);
  const std::string_view what = !hides                                ? "records"
                                : question_.pooling == Pooling::kLast ? "last fragments"
                                                                      : "nearest fragments";
  std::string caption = question_.value.empty()
                            ? fmt::format("{} across; {} per {}", unit, what, unit)
                            : fmt::format("{} across; the {} of its {}", unit,
                                          kPoolingNames[hides ? Pooling::kMean : question_.pooling], what);
  if (series().step == 1) return caption;
  return fmt::format("{}; a point covers {} {}", caption, series().step, PluralOf(question_.over));
}

uint64_t Chart::TimeOf(size_t column) const {
  return std::max((series().first / series().step + column) * series().step, series().first);
}

uint64_t Chart::LastTimeOf(size_t column) const {
  return column + 1 == columns() ? series().last : TimeOf(column + 1) - 1;
}

std::vector<size_t> Chart::LabelledColumns(size_t distance) const {
  size_t step = 1;
  for (int i = 0; step < distance; ++i) step = i % 3 == 1 ? step / 2 * 5 : step * 2;  // 1, 2, 5, 10, 20...
  std::vector<size_t> labelled;
  for (size_t column = 0; column < columns(); ++column) {
    if (TimeOf(column) / series().step % step == 0) labelled.push_back(column);
  }
  if (labelled.empty()) labelled.push_back(0);
  return labelled;
}

std::string Chart::LabelOf(size_t channel) const {
  if (channels() > 1) return fmt::format("{}.{}", Printable(question_.value), "xyz"[channel]);
  if (question_.value.empty()) return "records";
  return std::string(kPoolingNames[HidesFragments(question_.pooling) ? Pooling::kMean : question_.pooling]);
}

// These show on light backgrounds and on dark ones.
Rgb Chart::ColourOf(size_t channel) const {
  constexpr auto kComponents = std::to_array<Rgb>({{215, 60, 50}, {40, 160, 60}, {60, 110, 235}});
  return channels() == 1 ? Rgb{30, 145, 140} : kComponents[channel];
}

std::optional<double> Chart::ValueOf(size_t channel, size_t column) const {
  const TimeBucket& bucket = channels_[channel].buckets[column];
  if (bucket.finite() == 0) return std::nullopt;
  if (question_.value.empty())
    return static_cast<double>(bucket.records) / static_cast<double>(LastTimeOf(column) - TimeOf(column) + 1);
  return question_.pooling == Pooling::kMin   ? bucket.min
         : question_.pooling == Pooling::kMax ? bucket.max
                                              : bucket.mean;
}

std::optional<Chart::Mark> Chart::MarkOf(size_t channel, size_t column, int rows) const {
  const auto row_of = [&](std::optional<double> value) -> std::optional<int> {
    if (!value || !scale_.HasPlaceFor(*value)) return std::nullopt;
    return static_cast<int>(std::lround((1 - scale_.PlaceOf(*value)) * (rows - 1)));
  };
  const std::optional<int> row = row_of(ValueOf(channel, column));
  if (!row) return std::nullopt;
  const int before = column == 0 ? *row : row_of(ValueOf(channel, column - 1)).value_or(*row);
  Mark mark{*row, {std::min(*row, before), std::max(*row, before)}};
  const TimeBucket& bucket = channels_[channel].buckets[column];
  if (has_band_) mark.band = {row_of(bucket.max).value_or(*row), row_of(bucket.min).value_or(rows - 1)};
  return mark;
}

const Swatch* Chart::SwatchOf(size_t column) const {
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(channels_,
                               [&](const TimeSeries& channel) { return holds(channel.buckets[column]); });
  };
  if (any([](const TimeBucket& bucket) { return bucket.nans != 0; })) return &kNanSwatch;
  if (any([](const TimeBucket& bucket) { return bucket.infinities != 0; })) return &kInfiniteSwatch;
  if (any([&](const TimeBucket& bucket) { return bucket.finite() != 0 && !scale_.HasPlaceFor(bucket.min); }))
    return &kNonPositiveSwatch;
  return nullptr;
}

std::vector<const Swatch*> Chart::Swatches() const {
  std::vector<const Swatch*> swatches;
  for (size_t column = 0; column < columns(); ++column) {
    const Swatch* swatch = SwatchOf(column);
    if (swatch != nullptr && std::ranges::count(swatches, swatch) == 0) swatches.push_back(swatch);
  }
  return swatches;
}

void Chart::PrintJson(Output& out) const {
  std::vector<RawJson> points;
  for (size_t column = 0; column < columns(); ++column) {
    const TimeBucket& bucket = series().buckets[column];
    if (bucket.records == 0) continue;
    JsonObject point;
    point.Add(kDomainNames[question_.over], TimeOf(column)).Add("records", bucket.records);
    if (channels() > 1) {
      std::vector<RawJson> components;
      for (const TimeSeries& channel : channels_) {
        JsonObject component;
        AddBucket(component, channel.buckets[column]);
        components.push_back(component.Finish());
      }
      point.Add("components", components);
    } else if (!question_.value.empty()) {
      AddBucket(point, bucket);
    }
    points.push_back(point.Finish());
  }
  JsonObject object;
  object.Add("run", run_).AddUnlessEmpty("arg", question_.value).Add("over", kDomainNames[question_.over]);
  object.Add("first", series().first)
      .Add("last", series().last)
      .Add("step", series().step)
      .Add("points", points);
  out.text() += object.Finish().text + '\n';
}

}  // namespace shaderlog::cli
