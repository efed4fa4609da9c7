// A heat map as a picture: the title, then the cells with their axes, and the key to their right.

#include <algorithm>

#include "viewer-cli/render/picture_style.h"
#include "viewer-cli/render/plot.h"

namespace shaderlog::cli {
namespace {

// In pixels.
constexpr int kCellsTop = kPictureTop + kTextLine + kTick;
constexpr int kUsualSide = 512, kMaxZoom = 48;
constexpr int kBarWidth = 24, kBarHeight = 240;

class PicturePainter {
 public:
  explicit PicturePainter(const Plot& plot)
      : plot_(plot),
        key_(plot.Key()),
        columns_(static_cast<int>(plot.map().width)),
        rows_(static_cast<int>(plot.map().height())),
        zoom_(std::clamp(kUsualSide / std::max(columns_, rows_), 1, kMaxZoom)),
        cells_left_(kGap + Canvas::WidthOf(std::to_string(plot.YOf(rows_ - 1))) + 2 * kTick),
        key_left_(cells_left_ + columns_ * zoom_ + 2 * kGap),
        canvas_(Width(), kCellsTop + std::max(rows_ * zoom_, KeyHeight()) + kGap) {}

  std::string Paint() {
    WriteHeading(canvas_, plot_.Title(), plot_.Caption());
    PaintCells();
    PaintAxes();
    PaintKey();
    return canvas_.EncodePng();
  }

 private:
  int Width() const {
    int label_width = WidthOfLabels(plot_.scale());
    for (const Plot::KeyEntry& entry : key_)
      label_width = std::max(label_width, Canvas::WidthOf(entry.label));
    return std::max(key_left_ + kBarWidth + 2 * kTick + label_width + kGap,
                    WidthOfHeading(plot_.Title(), plot_.Caption()));
  }

  int KeyHeight() const { return kBarHeight + (static_cast<int>(key_.size()) + 1) * kTextLine; }

  void PaintCells() {
    for (int cell = 0; cell < rows_ * columns_; ++cell) {
      if (plot_.IsOutside(cell)) continue;
      canvas_.Fill(cells_left_ + cell % columns_ * zoom_, kCellsTop + cell / columns_ * zoom_, zoom_, zoom_,
                   plot_.ColourOf(cell));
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
      canvas_.Write(x, kCellsTop - kTextLine, std::to_string(plot_.XOf(column)), kInk);
    }
    for (int row = 0; row < rows_; row += StepOver(2 * kTextLine)) {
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
      top += kTextLine;
    };
    const Scale& scale = plot_.scale();
    if (scale.is_flat()) {
      add_swatch(plot_.ColourAt(0, Scale::kFlatPlace), scale.LabelAt(0));
    } else if (!scale.empty()) {
      PaintBar();
      for (const double place : kLabelledPlaces) {
        const int y = top + static_cast<int>((1 - place) * (kBarHeight - 1));
        canvas_.Fill(key_left_ + kBarWidth, y, kTick, 1, kInk);
        canvas_.Write(labels_left, y - Canvas::kTextHeight / 2, scale.LabelAt(place), kInk);
      }
      top += kBarHeight + kTextLine;
    }
    for (const auto& [swatch, label] : key_) add_swatch(swatch.colour, label);
  }

  // Each channel has a stripe of it.
  void PaintBar() {
    for (int x = 0; x < kBarWidth; ++x) {
      for (int y = 0; y < kBarHeight; ++y) {
        canvas_.Fill(key_left_ + x, kCellsTop + y, 1, 1,
                     plot_.ColourAt(x * plot_.channels() / kBarWidth, 1 - y / (kBarHeight - 1.0)));
      }
    }
  }

  const Plot& plot_;
  const std::vector<Plot::KeyEntry> key_;
  const int columns_, rows_;
  const int zoom_;  // The pixels along a cell's side.
  const int cells_left_, key_left_;
  Canvas canvas_;
};

}  // namespace

std::string EncodePng(const Plot& plot) { return PicturePainter(plot).Paint(); }

}  // namespace shaderlog::cli
