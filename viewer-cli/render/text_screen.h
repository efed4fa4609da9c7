#pragma once

#include <cstdint>
#include <string>

#include "viewer-cli/render/canvas.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

// The size and the colours of the terminal on which a plot is drawn as text.
struct TextScreen {
  enum Layer : uint8_t { kGlyph = 38, kBackground = 48 };

  static constexpr uint32_t kOtherLines = 6;  // For the title, the axes, the key and the prompt.

  // It leaves `spare_lines` free below the plot.
  static TextScreen Of(const Output& out, uint32_t spare_lines = 0);

  bool operator==(const TextScreen&) const = default;

  // With colour, a character shows two cells of a heat map, one above the other. Without, a cell takes two
  // characters, side by side. Either way cells come out about square.
  uint32_t cells_across() const { return has_colour ? columns : columns / 2; }
  uint32_t cells_down() const { return has_colour ? lines * 2 : lines; }
  // The labels of a chart's values need a wider margin than those of a map's rows.
  uint32_t chart_columns() const { return columns - 4; }
  // Returns the sequence that sets a colour.
  std::string Escape(Layer layer, const Rgb& colour) const;

  uint32_t columns = 0, lines = 0;  // What the title, the axes and the key leave.
  bool has_colour = false, has_true_colour = false;
};

}  // namespace shaderlog::cli
