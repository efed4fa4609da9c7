#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace shaderlog::manual {

// Where --help starts the text about an option or a command.
constexpr size_t kHelpColumn = 30;

// Wraps CLI11's --help to a terminal's width, if there is one. Examples stay whole, so that they can be
// pasted.
std::string FitHelp(std::string_view help, std::optional<size_t> width);

}  // namespace shaderlog::manual
