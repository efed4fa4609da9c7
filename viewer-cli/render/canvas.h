#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shaderlog::cli {

using Rgb = std::array<uint8_t, 3>;

// An RGB picture in memory, which starts out white. Drawing is clipped to its edges.
class Canvas {
 public:
  static constexpr int kTextHeight = 14;

  // Text is ASCII, and any other byte becomes a question mark.
  static int WidthOf(std::string_view text);

  Canvas(int width, int height);

  void Fill(int left, int top, int width, int height, Rgb colour);
  void Write(int left, int top, std::string_view text, Rgb colour);
  std::string EncodePng() const;

 private:
  int width_, height_;
  std::vector<Rgb> pixels_;
};

}  // namespace shaderlog::cli
