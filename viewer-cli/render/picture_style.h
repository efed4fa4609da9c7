// What the pictures of heat maps and of charts have in common. Lengths are in pixels.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "viewer-cli/render/canvas.h"
#include "viewer-cli/render/scale.h"

namespace shaderlog::cli {

inline constexpr Rgb kInk{20, 20, 20}, kFaintInk{100, 100, 100};
constexpr int kGap = 16, kTextLine = Canvas::kTextHeight + 10, kTick = 5;
constexpr int kPictureTop = kGap + 2 * kTextLine;  // Below the heading.
inline constexpr std::array kLabelledPlaces{0.0, 0.25, 0.5, 0.75, 1.0};

// It includes the gaps at both sides. A very long title is cut off.
inline int WidthOfHeading(std::string_view title, std::string_view caption) {
  constexpr int kMaxWidth = 1400;
  return std::min(std::max(Canvas::WidthOf(title), Canvas::WidthOf(caption)), kMaxWidth) + 2 * kGap;
}

inline void WriteHeading(Canvas& canvas, std::string_view title, std::string_view caption) {
  canvas.Write(kGap, kGap, title, kInk);
  canvas.Write(kGap, kGap + kTextLine, caption, kFaintInk);
}

inline int WidthOfLabels(const Scale& scale) {
  int width = 0;
  if (scale.empty()) return width;
  for (const double place : kLabelledPlaces) width = std::max(width, Canvas::WidthOf(scale.LabelAt(place)));
  return width;
}

}  // namespace shaderlog::cli
