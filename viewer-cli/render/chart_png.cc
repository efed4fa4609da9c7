// A chart as a picture: the title, a strip of swatches, the lines with their axes, and the key to their
// right.

#include <algorithm>

#include "viewer-cli/render/chart.h"
#include "viewer-cli/render/picture_style.h"

namespace shaderlog::cli {
namespace {

constexpr Rgb kBandColour{205, 230, 228}, kGridColour{225, 225, 225};
// In pixels.
constexpr int kStripHeight = 12, kLinesTop = kPictureTop + kStripHeight + 2 * kTick;
constexpr int kLinesWidth = 1024, kLinesHeight = 361, kWidestColumn = 64;
constexpr int kStroke = 2, kKeySwatchWidth = 24;

class ChartPicturePainter {
 public:
  explicit ChartPicturePainter(const Chart& chart)
      : chart_(chart),
        key_(KeyOf(chart)),
        zoom_(std::clamp(kLinesWidth / static_cast<int>(chart.columns()), 1, kWidestColumn)),
        left_(kGap + WidthOfLabels(chart.scale()) + 2 * kTick),
        right_(XOf(chart.columns())),
        canvas_(Width(), kLinesTop + kLinesHeight + 2 * kTick + kTextLine + kGap) {}

  std::string Paint() {
    WriteHeading(canvas_, chart_.Title(), chart_.Caption());
    PaintAxes();
    ForEachMark([&](size_t, int x, const Chart::Mark& mark) {
      if (mark.band) Fill(x, zoom_, *mark.band, kBandColour);
    });
    ForEachMark([&](size_t channel, int x, const Chart::Mark& mark) {
      Fill(x, kStroke, mark.join, chart_.ColourOf(channel));
      Fill(x, std::max(zoom_, kStroke), {mark.row, mark.row}, chart_.ColourOf(channel));
    });
    for (size_t column = 0; column < chart_.columns(); ++column) {
      if (const Swatch* swatch = chart_.SwatchOf(column))
        canvas_.Fill(XOf(column), kPictureTop, std::max(zoom_, kStroke), kStripHeight, swatch->colour);
    }
    PaintKey();
    return canvas_.EncodePng();
  }

 private:
  using Key = std::vector<std::pair<Rgb, std::string>>;

  static Key KeyOf(const Chart& chart) {
    Key key;
    for (size_t channel = 0; channel < chart.channels(); ++channel)
      key.emplace_back(chart.ColourOf(channel), chart.LabelOf(channel));
    if (chart.has_band()) key.emplace_back(kBandColour, "min to max");
    for (const Swatch* swatch : chart.Swatches()) key.emplace_back(swatch->colour, swatch->label);
    return key;
  }

  int XOf(size_t column) const { return left_ + static_cast<int>(column) * zoom_; }
  int KeyTextLeft() const { return right_ + 2 * kGap + kKeySwatchWidth + 2 * kTick; }

  int Width() const {
    int label_width = 0;
    for (const auto& [colour, label] : key_) label_width = std::max(label_width, Canvas::WidthOf(label));
    return std::max(KeyTextLeft() + label_width + kGap, WidthOfHeading(chart_.Title(), chart_.Caption()));
  }

  template <typename Visit>
  void ForEachMark(const Visit& visit) const {
    for (size_t channel = 0; channel < chart_.channels(); ++channel) {
      for (size_t column = 0; column < chart_.columns(); ++column) {
        if (const auto mark = chart_.MarkOf(channel, column, kLinesHeight))
          visit(channel, XOf(column), *mark);
      }
    }
  }

  void Fill(int left, int width, Chart::Span rows, Rgb colour) {
    canvas_.Fill(left, kLinesTop + rows.top, width, rows.bottom - rows.top + kStroke, colour);
  }

  void PaintAxes() {
    const Scale& scale = chart_.scale();
    for (const double place : kLabelledPlaces) {
      if (scale.empty() || (scale.is_flat() && place != Scale::kFlatPlace)) continue;
      const int y = kLinesTop + static_cast<int>((1 - place) * (kLinesHeight - 1));
      const std::string label = scale.LabelAt(place);
      canvas_.Fill(left_ - kTick, y, right_ - left_ + kTick, 1, kGridColour);
      canvas_.Write(left_ - 2 * kTick - Canvas::WidthOf(label), y - Canvas::kTextHeight / 2, label, kInk);
    }
    const int bottom = kLinesTop + kLinesHeight + kTick;
    const int widest = Canvas::WidthOf(std::to_string(chart_.TimeOf(chart_.columns() - 1)));
    for (const size_t column : chart_.LabelledColumns((widest + 2 * kGap) / zoom_ + 1)) {
      canvas_.Fill(XOf(column), bottom, 1, kTick, kInk);
      canvas_.Write(XOf(column), bottom + 2 * kTick, std::to_string(chart_.TimeOf(column)), kInk);
    }
  }

  void PaintKey() {
    int top = kLinesTop;
    for (const auto& [colour, label] : key_) {
      canvas_.Fill(right_ + 2 * kGap, top, kKeySwatchWidth, Canvas::kTextHeight, colour);
      canvas_.Write(KeyTextLeft(), top, label, kInk);
      top += kTextLine;
    }
  }

  const Chart& chart_;
  const Key key_;
  const int zoom_;  // The pixels across a column.
  const int left_, right_;
  Canvas canvas_;
};

}  // namespace

std::string EncodePng(const Chart& chart) { return ChartPicturePainter(chart).Paint(); }

}  // namespace shaderlog::cli
