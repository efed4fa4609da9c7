#include "viewer-cli/render/canvas.h"

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_easy_font.h>
#include <stb/stb_image_write.h>

#include <algorithm>

#include "lib/base/error.h"

namespace shaderlog::cli {
namespace {

constexpr int kTextScale = 2;

// How stb_easy_font gives a stroke of a glyph: as the four corners of a rectangle.
struct Corner {
  float x, y, z;
  uint32_t colour;
};
using Stroke = std::array<Corner, 4>;
constexpr size_t kMaxGlyphStrokes = 16;

std::string InFont(std::string_view text) {
  std::string ascii(text);
  std::ranges::replace_if(
      ascii, [](char c) { return c < ' ' || c > '~'; }, '?');
  return ascii;
}

}  // namespace

int Canvas::WidthOf(std::string_view text) { return stb_easy_font_width(InFont(text).data()) * kTextScale; }

Canvas::Canvas(int width, int height)
    : width_(width), height_(height), pixels_(static_cast<size_t>(width) * height, Rgb{255, 255, 255}) {}

void Canvas::Fill(int left, int top, int width, int height, Rgb colour) {
  for (int y = std::max(top, 0); y < std::min(top + height, height_); ++y) {
    for (int x = std::max(left, 0); x < std::min(left + width, width_); ++x) pixels_[y * width_ + x] = colour;
  }
}

void Canvas::Write(int left, int top, std::string_view text, Rgb colour) {
  std::vector<Stroke> strokes(text.size() * kMaxGlyphStrokes);
  strokes.resize(stb_easy_font_print(0, 0, InFont(text).data(), nullptr, strokes.data(),
                                     static_cast<int>(strokes.size() * sizeof(Stroke))));
  const auto scaled = [](float length) { return static_cast<int>(length) * kTextScale; };
  for (const Stroke& stroke : strokes) {
    Fill(left + scaled(stroke[0].x), top + scaled(stroke[0].y), scaled(stroke[2].x - stroke[0].x),
         scaled(stroke[2].y - stroke[0].y), colour);
  }
}

std::string Canvas::EncodePng() const {
  std::string png;
  const auto append = [](void* out, void* bytes, int size) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(bytes), size);
  };
  if (stbi_write_png_to_func(append, &png, width_, height_, sizeof(Rgb), pixels_.data(), 0) == 0) {
    Fail("there isn't enough memory to encode the picture");
  }
  return png;
}

}  // namespace shaderlog::cli
