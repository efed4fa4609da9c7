// A value in time made ready to draw, and the ways to draw it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "viewer-cli/render/plot.h"

namespace shaderlog::cli {

// Gives time series their title, their axes and their lines, which the text and the PNG painters share. Each
// channel has a line, and each bucket a column.
class Chart {
 public:
  // Rows count from the top, and a span includes both its ends.
  struct Span {
    int top = 0, bottom = 0;
  };
  // What one channel has in one column.
  struct Mark {
    int row = 0;
    Span join;                 // From that row to the one in the column before, if that has a mark.
    std::optional<Span> band;  // The least and the greatest of the values that a mean stands for.
  };

  // The channels and the question must outlive it. Throws unless the channels have the same buckets.
  Chart(RunId run, std::span<const TimeSeries> channels, const PlotQuestion& question,
        const ScaleOptions& options);

  size_t channels() const { return channels_.size(); }
  size_t columns() const { return series().buckets.size(); }
  const Scale& scale() const { return scale_; }
  // "weight: run 1, frames 0..99"
  std::string Title() const;
  // What the axes and a column stand for.
  std::string Caption() const;
  // The first frame or dispatch of a column.
  uint64_t TimeOf(size_t column) const;
  // Returns the columns whose times are round numbers, and which are at least `distance` columns apart.
  std::vector<size_t> LabelledColumns(size_t distance) const;

  std::string LabelOf(size_t channel) const;
  Rgb ColourOf(size_t channel) const;
  bool has_band() const { return has_band_; }
  // Returns nothing if the column has no value with a place on the scale.
  std::optional<Mark> MarkOf(size_t channel, size_t column, int rows) const;
  // Returns the swatch for the worst of a column's values that have no place, or null if all have one.
  const Swatch* SwatchOf(size_t column) const;
  // Returns the swatches that some column has.
  std::vector<const Swatch*> Swatches() const;

  void PrintJson(Output& out) const;

 private:
  const TimeSeries& series() const { return channels_.front(); }
  uint64_t LastTimeOf(size_t column) const;
  std::optional<double> ValueOf(size_t channel, size_t column) const;

  RunId run_;
  std::span<const TimeSeries> channels_;
  const PlotQuestion& question_;
  Scale scale_;
  bool has_band_ = false;
};

std::string DrawText(const Chart& chart, const TextScreen& screen);
std::string EncodePng(const Chart& chart);

}  // namespace shaderlog::cli
