// A heat map made ready to draw, and the ways to draw it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/record/analysis.h"
#include "viewer-cli/render/canvas.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

// How to draw a cell whose state has no place on the colour scale.
struct Swatch {
  CellState state;
  std::string_view label;
  Rgb colour;
  char letter;  // For where there is no colour.
};

inline constexpr std::array kSwatches{Swatch{CellState::kNan, "NaN", {255, 0, 255}, 'N'},
                                      Swatch{CellState::kInfinite, "infinite", {255, 40, 0}, 'I'},
                                      Swatch{CellState::kNeverLogged, "never logged", {190, 190, 190}, ' '}};

// Returns the colour at a place from 0 to 1 on the scale. Lightness rises steadily, so the scale works in
// grey too.
Rgb ScaleColour(double place);

// Gives a heat map its title, its axes and its colour scale, which the text and the PNG painters share.
class Plot {
 public:
  static constexpr double kFlatPlace = 0.5;

  // The map and the question must outlive it.
  Plot(RunId run, const HeatMap& map, const PlotQuestion& question);

  const HeatMap& map() const { return map_; }
  // "weight: run 1, dispatch 3"
  std::string Title() const;
  // What the axes and a cell stand for.
  std::string Caption() const;
  // Where a column or a row of cells starts.
  uint64_t XOf(uint32_t column) const { return map_.left + column * map_.cell_side; }
  uint64_t YOf(uint32_t row) const;

  // has_scale is true if any cell is finite, and is_flat if all the finite cells have the same value.
  bool has_scale() const { return min_ <= max_; }
  bool is_flat() const { return min_ == max_; }
  double PlaceOf(double value) const;
  std::string LabelAt(double place) const;
  // Returns nothing for a cell outside the grid.
  std::optional<Rgb> ColourOf(size_t cell) const;

  void PrintJson(Output& out) const;

 private:
  RunId run_;
  const HeatMap& map_;
  const PlotQuestion& question_;
  double min_, max_;  // Of the finite cells.
};

// The size and the colours of the terminal on which a plot is drawn as text.
struct TextScreen {
  static TextScreen Of(const Output& out);

  uint32_t max_width, max_height;  // In cells.
  bool has_colour, has_true_colour;
};

void PrintPlot(Output& out, const Plot& plot, const TextScreen& screen);
std::string EncodePng(const Plot& plot);

}  // namespace shaderlog::cli
