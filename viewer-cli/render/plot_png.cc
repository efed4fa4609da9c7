// A plot as a picture: the title, then the cells with their axes, and the key to their right.

#include <algorithm>

#include "viewer-cli/render/plot.h"

namespace shaderlog::cli {
namespace {

constexpr Rgb kInk{20, 20, 20}, kFaintInk{100, 100, 100};
// In pixels.
constexpr int kGap = 16, kLine = Canvas::kTextHeight + 10, kTick = 5;
constexpr int kCellsTop = kGap + 3 * kLine + kTick;
constexpr int kUsualSide = 512, kMaxZoom = 48, kMaxTitleWidth = 1400;
constexpr int kBarWidth = 24, kBarHeight = 240, kBarLabels = 5;
constexpr int kKeyHeight = kBarHeight + (kSwatches.size() + 1) * kLine;

double PlaceOfLabel(int label) { return 1 - label / (kBarLabels - 1.0); }

class PicturePainter {
 public:
  explicit PicturePainter(const Plot& plot)
      : plot_(plot),
        columns_(static_cast<int>(plot.map().width)),
        rows_(static_cast<int>(plot.map().height())),
        zoom_(std::clamp(kUsualSide / std::max(columns_, rows_), 1, kMaxZoom)),
        cells_left_(kGap + Canvas::WidthOf(std::to_string(plot.YOf(rows_ - 1))) + 2 * kTick),
        key_left_(cells_left_ + columns_ * zoom_ + 2 * kGap),
        canvas_(Width(), kCellsTop + std::max(rows_ * zoom_, kKeyHeight) + kGap) {}

  std::string Paint() {
    canvas_.Write(kGap, kGap, plot_.Title(), kInk);
    canvas_.Write(kGap, kGap + kLine, plot_.Caption(), kFaintInk);
    PaintCells();
    PaintAxes();
    PaintKey();
    return canvas_.EncodePng();
  }

 private:
  int Width() const {
    int label_width = Canvas::WidthOf(kSwatches.back().label);
    for (int label = 0; plot_.has_scale() && label < kBarLabels; ++label) {
      label_width = std::max(label_width, Canvas::WidthOf(plot_.LabelAt(PlaceOfLabel(label))));
    }
    const int text_width = std::max(Canvas::WidthOf(plot_.Title()), Canvas::WidthOf(plot_.Caption()));
    return std::max(key_left_ + kBarWidth + 2 * kTick + label_width,
                    kGap + std::min(text_width, kMaxTitleWidth)) +
           kGap;
  }

  void PaintCells() {
    for (int cell = 0; cell < rows_ * columns_; ++cell) {
      if (const std::optional<Rgb> colour = plot_.ColourOf(cell)) {
        canvas_.Fill(cells_left_ + cell % columns_ * zoom_, kCellsTop + cell / columns_ * zoom_, zoom_, zoom_,
                     *colour);
      }
    }
  }

  // Returns the smallest power of two of cells that spans `pixels`. Such steps line up with workgroups.
  int StepOver(int pixels) const {
    int step = 1;
    while (step * zoom_ < pixels) step *= 2;
    return step;
  }

  void PaintAxes() {
    const int column_step = StepOver(Canvas::WidthOf(std::to_string(plot_.XOf(columns_ - 1))) + 2 * kGap);
    for (int column = 0; column < columns_; column += column_step) {
      const int x = cells_left_ + column * zoom_;
      canvas_.Fill(x, kCellsTop - kTick, 1, kTick, kInk);
      canvas_.Write(x, kCellsTop - kLine, std::to_string(plot_.XOf(column)), kInk);
    }
    for (int row = 0; row < rows_; row += StepOver(2 * kLine)) {
      const int y = kCellsTop + row * zoom_;
      const std::string label = std::to_string(plot_.YOf(row));
      canvas_.Fill(cells_left_ - kTick, y, kTick, 1, kInk);
      canvas_.Write(cells_left_ - 2 * kTick - Canvas::WidthOf(label), y, label, kInk);
    }
  }

  void PaintKey() {
    const int labels_left = key_left_ + kBarWidth + 2 * kTick;
    int top = kCellsTop;
    const auto add_swatch = [&](Rgb colour, std::string_view label) {
      canvas_.Fill(key_left_, top, kBarWidth, Canvas::kTextHeight, colour);
      canvas_.Write(labels_left, top, label, kInk);
      top += kLine;
    };
    if (plot_.is_flat()) {
      add_swatch(ScaleColour(Plot::kFlatPlace), plot_.LabelAt(0));
    } else if (plot_.has_scale()) {
      for (int y = 0; y < kBarHeight; ++y) {
        canvas_.Fill(key_left_, top + y, kBarWidth, 1, ScaleColour(1 - y / (kBarHeight - 1.0)));
      }
      for (int label = 0; label < kBarLabels; ++label) {
        const int y = top + label * (kBarHeight - 1) / (kBarLabels - 1);
        canvas_.Fill(key_left_ + kBarWidth, y, kTick, 1, kInk);
        canvas_.Write(labels_left, y - Canvas::kTextHeight / 2, plot_.LabelAt(PlaceOfLabel(label)), kInk);
      }
      top += kBarHeight + kLine;
    }
    for (const Swatch& swatch : kSwatches) add_swatch(swatch.colour, swatch.label);
  }

  const Plot& plot_;
  const int columns_, rows_;
  const int zoom_;  // The pixels along a cell's side.
  const int cells_left_, key_left_;
  Canvas canvas_;
};

}  // namespace

std::string EncodePng(const Plot& plot) { return PicturePainter(plot).Paint(); }

}  // namespace shaderlog::cli
