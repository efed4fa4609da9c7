#include "lib/base/columns.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <clocale>
#include <cwchar>

#include "lib/base/text.h"

namespace shaderlog {
namespace {

std::string_view FirstCharacter(std::string_view text) {
  return text.substr(0, std::max<size_t>(Utf8Length(text), 1));
}

size_t CharacterWidth(std::string_view character) {
  if (character.size() == 1) return 1;
  // Output is UTF-8 whatever the user's locale is.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  wchar_t wide = 0;
  std::mbstate_t state{};
  const bool is_decoded = std::mbrtowc(&wide, character.data(), character.size(), &state) == character.size();
  const int width = is_decoded ? wcwidth(wide) : -1;
  uselocale(before);
  return width < 0 ? 1 : width;
}

// Returns the size in bytes of the longest start of the text that fits, or else of its first character.
size_t FittingBytes(std::string_view text, size_t width) {
  size_t bytes = 0;
  for (size_t used = 0; bytes < text.size();) {
    const std::string_view character = FirstCharacter(text.substr(bytes));
    used += CharacterWidth(character);
    if (used > width && bytes != 0) break;
    bytes += character.size();
  }
  return bytes;
}

}  // namespace

std::optional<size_t> TerminalWidth(int fd) {
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
  return size.ws_col;
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const std::string_view character = FirstCharacter(text);
    width += CharacterWidth(character);
    text.remove_prefix(character.size());
  }
  return width;
}

std::vector<std::string_view> Wrap(std::string_view text, size_t width) {
  std::vector<std::string_view> lines;
  do {
    std::string_view line = text.substr(0, FittingBytes(text, width));
    if (const size_t space = text.rfind(' ', line.size()); line.size() < text.size() && space != text.npos) {
      const size_t last = text.find_last_not_of(' ', space);
      if (last != text.npos) line = text.substr(0, last + 1);
    }
    lines.push_back(line);
    text.remove_prefix(std::min(text.find_first_not_of(' ', line.size()), text.size()));
  } while (!text.empty());
  return lines;
}

}  // namespace shaderlog
