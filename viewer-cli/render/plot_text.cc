// A heat map in text: the title, then the cells with their axes, and the key below.

#include <algorithm>
#include <cmath>

#include "lib/base/text.h"
#include "viewer-cli/render/plot.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

constexpr std::string_view kShades = ".:-=+*#%@";
constexpr uint32_t kMaxTextZoom = 4;
constexpr size_t kScaleColumns = 24;

char ShadeAt(double place) { return kShades[std::lround(place * (kShades.size() - 1))]; }

class TextPainter {
 public:
  TextPainter(const Plot& plot, const TextScreen& screen)
      : plot_(plot),
        map_(plot.map()),
        screen_(screen),
        zoom_(std::clamp(std::min(screen.cells_across() / map_.width, screen.cells_down() / map_.height()),
                         1U, screen.has_colour ? kMaxTextZoom : 1)),
        margin_(std::to_string(plot.YOf(map_.height() - 1)).size()) {}

  std::string Paint() {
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
    }
    PaintKey();
    return std::move(text_);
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
    const size_t cell = size_t{y / zoom_} * map_.width + x / zoom_;
    if (y / zoom_ >= map_.height() || plot_.IsOutside(cell)) return std::nullopt;
    return plot_.ColourOf(cell);
  }

  void PaintBlocks(uint32_t y) {
    for (uint32_t x = 0; x < map_.width * zoom_; ++x) {
      const std::optional<Rgb> upper = ColourAt(x, y);
      const std::optional<Rgb> lower = ColourAt(x, y + 1);
      if (!upper) break;  // What is outside the grid comes after all that is inside.
      text_ += lower ? screen_.Escape(TextScreen::kBackground, *lower) : std::string(kNormal);
      text_ += screen_.Escape(TextScreen::kGlyph, *upper) + "▀";
    }
    text_ += kNormal;
  }

  void PaintShades(uint32_t y) {
    text_ += '|';
    for (size_t cell = size_t{y} * map_.width; cell < size_t{y + 1} * map_.width; ++cell) {
      if (plot_.IsOutside(cell)) break;
      const Swatch* swatch = plot_.SwatchOf(cell);
      text_.append(2, swatch != nullptr ? swatch->letter : ShadeAt(plot_.PlaceOf(cell)));
    }
    text_ += '|';
  }

  std::string ScaleBar() const {
    if (!screen_.has_colour) return std::string(kShades);
    std::string bar;
    const size_t columns = kScaleColumns / plot_.channels();
    for (size_t i = 0; i < kScaleColumns; ++i) {
      const double place = static_cast<double>(i % columns) / static_cast<double>(columns - 1);
      bar += screen_.Escape(TextScreen::kBackground, plot_.ColourAt(i / columns, place)) + " ";
    }
    bar += kNormal;
    return bar;
  }

  void PaintKey() {
    std::vector<std::string> parts;
    const auto add_swatch = [&](const Rgb& colour, char letter, std::string_view label) {
      parts.push_back(
          screen_.has_colour
              ? fmt::format("{}  {} {}", screen_.Escape(TextScreen::kBackground, colour), kNormal, label)
              : fmt::format("'{}' {}", letter, label));
    };
    const Scale& scale = plot_.scale();
    if (scale.is_flat()) {
      add_swatch(plot_.ColourAt(0, Scale::kFlatPlace), ShadeAt(Scale::kFlatPlace), scale.LabelAt(0));
    } else if (!scale.empty()) {
      parts.push_back(fmt::format("{} {} {}", scale.LabelAt(0), ScaleBar(), scale.LabelAt(1)));
    }
    for (const auto& [swatch, label] : plot_.Key()) add_swatch(swatch.colour, swatch.letter, label);
    text_ += Join(parts, "  ") + '\n';
  }

  std::string text_;
  const Plot& plot_;
  const HeatMap& map_;
  const TextScreen& screen_;
  const uint32_t zoom_;
  const size_t margin_;
};

}  // namespace

std::string DrawText(const Plot& plot, const TextScreen& screen) { return TextPainter(plot, screen).Paint(); }

}  // namespace shaderlog::cli
