#include "viewer-cli/render/text_screen.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "lib/base/text.h"

namespace shaderlog::cli {
namespace {

constexpr uint32_t kMarginColumns = 12;

// Returns the nearest colour in the 6x6x6 cube of a 256-colour terminal.
int CubeIndex(const Rgb& colour) {
  int index = 0;
  for (const int value : colour) index = index * 6 + (value < 48 ? 0 : std::max(1, (value - 35) / 40));
  return 16 + index;
}

}  // namespace

TextScreen TextScreen::Of(const Output& out, uint32_t spare_lines) {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) size = {.ws_row = 40, .ws_col = 80};
  const std::optional<std::string> depth = GetEnv("COLORTERM");
  return {std::max<uint32_t>(size.ws_col, 2 * kMarginColumns) - kMarginColumns,
          std::max<uint32_t>(size.ws_row, 2 * kOtherLines + spare_lines) - kOtherLines - spare_lines,
          out.has_colour(), out.has_colour() && (depth == "truecolor" || depth == "24bit")};
}

std::string TextScreen::Escape(Layer layer, const Rgb& colour) const {
  if (!has_true_colour) return fmt::format("\033[{};5;{}m", int{layer}, CubeIndex(colour));
  return fmt::format("\033[{};2;{};{};{}m", int{layer}, colour[0], colour[1], colour[2]);
}

}  // namespace shaderlog::cli
