// Measures and wraps text for a terminal. The text must be printable, as Printable() makes it.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace shaderlog {

// Returns nothing if the descriptor isn't a terminal, or the terminal doesn't know its width.
std::optional<size_t> TerminalWidth(int fd);

// Returns how many columns the text takes: two for a wide character, and none for a combining one.
size_t DisplayWidth(std::string_view text);

// Breaks text into lines of at most `width` columns, at spaces where it can. It drops only the spaces at the
// breaks. There is always a first line, and a line has at least one character even if that is too wide.
std::vector<std::string_view> Wrap(std::string_view text, size_t width);

}  // namespace shaderlog
