// A heat map made ready to draw, and the ways to draw it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/record/analysis.h"
#include "viewer-cli/render/scale.h"
#include "viewer-cli/render/text_screen.h"

namespace shaderlog::cli {

// How to draw what has no place on the scale.
struct Swatch {
  std::string_view label;
  Rgb colour;
  char letter;  // For where there is no colour.
};

inline constexpr Swatch kNanSwatch{"NaN", {255, 0, 255}, 'N'};
inline constexpr Swatch kInfiniteSwatch{"infinite", {255, 40, 0}, 'I'};
inline constexpr Swatch kNonPositiveSwatch{"0 or less", {0, 0, 0}, '0'};
inline constexpr Swatch kNeverLoggedSwatch{"never logged", {190, 190, 190}, ' '};

// Gives a heat map its title, its axes and its colours, which the text and the PNG painters share. One
// channel is drawn on a scale of colours, and several as red, green and blue.
class Plot {
 public:
  struct KeyEntry {
    const Swatch& swatch;
    std::string label;
  };

  // The channels and the question must outlive it. Throws unless the channels have the same cells.
  Plot(RunId run, std::span<const HeatMap> channels, const PlotQuestion& question,
       const ScaleOptions& options);

  // The first channel, which gives the layout of all.
  const HeatMap& map() const { return channels_.front(); }
  size_t channels() const { return channels_.size(); }
  const Scale& scale() const { return scale_; }
  // "weight: run 1, dispatch 3"
  std::string Title() const;
  // What the axes and a cell stand for.
  std::string Caption() const;
  // Where a column or a row of cells starts.
  uint64_t XOf(uint32_t column) const { return map().left + column * map().cell_side; }
  uint64_t YOf(uint32_t row) const;

  bool IsOutside(size_t cell) const { return map().states[cell] == CellState::kOutside; }
  // These take a cell that isn't outside. One with no swatch has a place, which is the mean of its channels'.
  const Swatch* SwatchOf(size_t cell) const;
  double PlaceOf(size_t cell) const;
  Rgb ColourOf(size_t cell) const;

  // Returns the colour of a place on the scale, in one channel alone.
  Rgb ColourAt(size_t channel, double place) const;
  std::vector<KeyEntry> Key() const;

  void PrintJson(Output& out) const;

 private:
  double PlaceIn(const HeatMap& channel, size_t cell) const;

  RunId run_;
  std::span<const HeatMap> channels_;
  const PlotQuestion& question_;
  Scale values_;  // The range of the finite cells.
  Scale scale_;
};

std::string DrawText(const Plot& plot, const TextScreen& screen);
std::string EncodePng(const Plot& plot);

}  // namespace shaderlog::cli
