// A plot in text. With colour, a character shows two cells, one above the other. Without, a cell takes two
// characters, side by side. Either way cells come out about square.

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "viewer-cli/render/plot.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

constexpr std::string_view kShades = ".:-=+*#%@";
constexpr uint32_t kMarginColumns = 12, kOtherLines = 6;
constexpr uint32_t kMaxTextZoom = 4;
constexpr int kScaleColumns = 24;

// Returns the nearest colour in the 6x6x6 cube of a 256-colour terminal.
int CubeIndex(const Rgb& colour) {
  int index = 0;
  for (const int value : colour) index = index * 6 + (value < 48 ? 0 : std::max(1, (value - 35) / 40));
  return 16 + index;
}

char ShadeAt(double place) { return kShades[std::lround(place * (kShades.size() - 1))]; }

class TextPainter {
 public:
  TextPainter(Output& out, const Plot& plot, const TextScreen& screen)
      : out_(out),
        text_(out.text()),
        plot_(plot),
        map_(plot.map()),
        screen_(screen),
        zoom_(std::clamp(std::min(screen.max_width / map_.width, screen.max_height / map_.height()), 1U,
                         screen.has_colour ? kMaxTextZoom : 1)),
        margin_(std::to_string(plot.YOf(map_.height() - 1)).size()) {}

  void Paint() {
    text_ += fmt::format("{}\n{}\n", plot_.Title(), plot_.Caption());
    PaintColumnLabels();
    const uint32_t rows_per_line = screen_.has_colour ? 2 : 1;
    for (uint32_t y = 0; y < map_.height() * zoom_; y += rows_per_line) {
      const bool starts_cell = y % zoom_ == 0;
      text_ += fmt::format("{:>{}} ", starts_cell ? std::to_string(plot_.YOf(y / zoom_)) : "", margin_);
      if (screen_.has_colour) {
        PaintBlocks(y);
      } else {
        PaintShades(y);
      }
      text_ += '\n';
      out_.FlushIfFull();
    }
    PaintKey();
  }

 private:
  void PaintColumnLabels() {
    const uint32_t columns_per_cell = screen_.has_colour ? zoom_ : 2;
    const size_t widest = std::to_string(plot_.XOf(map_.width - 1)).size();
    uint32_t step = 1;
    while (step * columns_per_cell < widest + 4) step *= 2;
    std::string line;
    for (uint32_t column = 0; column < map_.width; column += step) {
      line.resize(margin_ + (screen_.has_colour ? 1 : 2) + column * columns_per_cell, ' ');
      line += std::to_string(plot_.XOf(column));
    }
    text_ += line + '\n';
  }

  std::optional<Rgb> ColourAt(uint32_t x, uint32_t y) const {
    if (y / zoom_ >= map_.height()) return std::nullopt;
    return plot_.ColourOf(size_t{y / zoom_} * map_.width + x / zoom_);
  }

  // `layer` is 38 for the glyph, and 48 for its background.
  std::string Escape(int layer, const Rgb& colour) const {
    if (!screen_.has_true_colour) return fmt::format("\033[{};5;{}m", layer, CubeIndex(colour));
    return fmt::format("\033[{};2;{};{};{}m", layer, colour[0], colour[1], colour[2]);
  }

  void PaintBlocks(uint32_t y) {
    for (uint32_t x = 0; x < map_.width * zoom_; ++x) {
      const std::optional<Rgb> upper = ColourAt(x, y);
      const std::optional<Rgb> lower = ColourAt(x, y + 1);
      if (!upper) break;  // What is outside the grid comes after all that is inside.
      text_ += lower ? Escape(48, *lower) : std::string(kNormal);
      text_ += Escape(38, *upper) + "▀";
    }
    text_ += kNormal;
  }

  void PaintShades(uint32_t y) {
    text_ += '|';
    for (size_t cell = size_t{y} * map_.width; cell < size_t{y + 1} * map_.width; ++cell) {
      const CellState state = map_.states[cell];
      if (state == CellState::kOutside) break;
      text_.append(2, state == CellState::kFinite
                          ? ShadeAt(plot_.PlaceOf(map_.values[cell]))
                          : std::ranges::find(kSwatches, state, &Swatch::state)->letter);
    }
    text_ += '|';
  }

  std::string ScaleBar() const {
    if (!screen_.has_colour) return std::string(kShades);
    std::string bar;
    for (int i = 0; i < kScaleColumns; ++i) bar += Escape(48, ScaleColour(i / (kScaleColumns - 1.0))) + " ";
    bar += kNormal;
    return bar;
  }

  void PaintKey() {
    std::vector<std::string> parts;
    const auto add_swatch = [&](const Rgb& colour, char letter, std::string_view label) {
      parts.push_back(screen_.has_colour ? fmt::format("{}  {} {}", Escape(48, colour), kNormal, label)
                                         : fmt::format("'{}' {}", letter, label));
    };
    if (plot_.is_flat()) {
      add_swatch(ScaleColour(Plot::kFlatPlace), ShadeAt(Plot::kFlatPlace), plot_.LabelAt(0));
    } else if (plot_.has_scale()) {
      parts.push_back(fmt::format("{} {} {}", plot_.LabelAt(0), ScaleBar(), plot_.LabelAt(1)));
    }
    for (const Swatch& swatch : kSwatches) add_swatch(swatch.colour, swatch.letter, swatch.label);
    text_ += Join(parts, "  ") + '\n';
  }

  Output& out_;
  std::string& text_;
  const Plot& plot_;
  const HeatMap& map_;
  const TextScreen& screen_;
  const uint32_t zoom_;
  const size_t margin_;
};

}  // namespace

TextScreen TextScreen::Of(const Output& out) {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) size = {.ws_row = 40, .ws_col = 80};
  const uint32_t columns = std::max<uint32_t>(size.ws_col, 2 * kMarginColumns) - kMarginColumns;
  const uint32_t lines = std::max<uint32_t>(size.ws_row, 2 * kOtherLines) - kOtherLines;
  if (!out.has_colour()) return {columns / 2, lines, false, false};
  const std::optional<std::string> depth = GetEnv("COLORTERM");
  return {columns, lines * 2, true, depth == "truecolor" || depth == "24bit"};
}

void PrintPlot(Output& out, const Plot& plot, const TextScreen& screen) {
  TextPainter(out, plot, screen).Paint();
}

}  // namespace shaderlog::cli
