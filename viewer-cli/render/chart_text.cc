// A chart in text: the title, a line of swatches if any column has one, the rows, the times, and the key.

#include <algorithm>

#include "lib/base/text.h"
#include "viewer-cli/render/chart.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

constexpr uint32_t kMaxChartRows = 21, kLinesBelowRows = 2;
constexpr size_t kMaxColumnWidth = 8;

class ChartTextPainter {
 public:
  ChartTextPainter(const Chart& chart, const TextScreen& screen)
      : chart_(chart),
        screen_(screen),
        // An odd number of rows has one in the middle.
        rows_(chart.scale().is_flat()
                  ? 1
                  : static_cast<int>((std::min(screen.lines - kLinesBelowRows, kMaxChartRows) - 1) | 1)),
        zoom_(std::clamp<size_t>(screen.chart_columns() / chart.columns(), 1, kMaxColumnWidth)),
        glyphs_(chart.scale().empty() ? 0 : rows_, std::vector<std::string>(chart.columns() * zoom_, " ")) {}

  std::string Paint() {
    for (size_t channel = 0; channel < chart_.channels(); ++channel) {
      for (size_t column = 0; column < chart_.columns(); ++column) PaintMark(channel, column);
    }
    std::vector<std::string> labels;
    size_t margin = 0;
    for (size_t row = 0; row < glyphs_.size(); ++row) {
      labels.push_back(LabelOf(static_cast<int>(row)));
      margin = std::max(margin, labels.back().size());
    }

    std::string text = fmt::format("{}\n{}\n", chart_.Title(), chart_.Caption());
    const auto add_line = [&](std::string_view label, std::string_view axis, std::string_view line) {
      text += fmt::format("{:>{}} {}{}", label, margin, axis, line);
      text.resize(text.find_last_not_of(' ') + 1);
      text += '\n';
    };
    if (!chart_.Swatches().empty()) add_line("", " ", SwatchLine());
    for (size_t row = 0; row < glyphs_.size(); ++row) {
      const std::string_view axis = !screen_.has_colour ? "|" : labels[row].empty() ? "│" : "┤";
      add_line(labels[row], axis, Join(glyphs_[row], ""));
    }
    add_line("", " ", TimeLine());
    return text + Key() + '\n';
  }

 private:
  std::string Tinted(const Rgb& colour, std::string_view glyph) const {
    return fmt::format("{}{}{}", screen_.Escape(TextScreen::kGlyph, colour), glyph, kNormal);
  }

  std::string LineGlyph(size_t channel) const {
    if (screen_.has_colour) return Tinted(chart_.ColourOf(channel), "━");
    return {chart_.channels() == 1 ? '*' : "xyz"[channel]};
  }

  std::string BandGlyph() const { return screen_.has_colour ? fmt::format("{}·{}", kDim, kNormal) : "."; }

  std::string SwatchGlyph(const Swatch& swatch) const {
    const std::string letter(1, swatch.letter);
    return screen_.has_colour && &swatch != &kNonPositiveSwatch ? Tinted(swatch.colour, letter) : letter;
  }

  void PaintMark(size_t channel, size_t column) {
    const std::optional<Chart::Mark> mark = chart_.MarkOf(channel, column, rows_);
    if (!mark) return;
    const auto fill = [&](Chart::Span span, size_t width, const std::string& glyph) {
      for (int row = span.top; row <= span.bottom; ++row)
        std::fill_n(&glyphs_[row][column * zoom_], width, glyph);
    };
    if (mark->band) fill(*mark->band, zoom_, BandGlyph());
    fill({mark->join.top + 1, mark->join.bottom - 1}, 1,
         screen_.has_colour ? Tinted(chart_.ColourOf(channel), "│") : "|");
    fill({mark->row, mark->row}, zoom_, LineGlyph(channel));
  }

  std::string LabelOf(int row) const {
    if (rows_ == 1) return chart_.scale().LabelAt(0);
    const bool is_labelled = row * 4 % (rows_ - 1) == 0;
    return is_labelled ? chart_.scale().LabelAt(1 - row / (rows_ - 1.0)) : "";
  }

  std::string SwatchLine() const {
    std::string line;
    for (size_t x = 0; x < chart_.columns() * zoom_; ++x) {
      const Swatch* swatch = chart_.SwatchOf(x / zoom_);
      line += swatch != nullptr ? SwatchGlyph(*swatch) : " ";
    }
    return line;
  }

  std::string TimeLine() const {
    const size_t widest = std::to_string(chart_.TimeOf(chart_.columns() - 1)).size();
    std::string line;
    for (const size_t column : chart_.LabelledColumns((widest + 3) / zoom_ + 1)) {
      const std::string label = std::to_string(chart_.TimeOf(column));
      if (!line.empty() && column * zoom_ + label.size() > screen_.chart_columns()) break;
      line.resize(column * zoom_, ' ');
      line += label;
    }
    return line;
  }

  std::string Key() const {
    std::vector<std::string> parts;
    const auto add = [&](const std::string& glyph, std::string_view label) {
      parts.push_back(screen_.has_colour ? fmt::format("{} {}", glyph, label)
                                         : fmt::format("'{}' {}", glyph, label));
    };
    for (size_t channel = 0; channel < chart_.channels(); ++channel)
      add(LineGlyph(channel), chart_.LabelOf(channel));
    if (chart_.has_band()) add(BandGlyph(), "min to max");
    for (const Swatch* swatch : chart_.Swatches()) add(SwatchGlyph(*swatch), swatch->label);
    return Join(parts, "  ");
  }

  const Chart& chart_;
  const TextScreen& screen_;
  const int rows_;
  const size_t zoom_;                             // The characters across a column.
  std::vector<std::vector<std::string>> glyphs_;  // By row, and then by character.
};

}  // namespace

std::string DrawText(const Chart& chart, const TextScreen& screen) {
  return ChartTextPainter(chart, screen).Paint();
}

}  // namespace shaderlog::cli
