// The device extensions that the layer can't follow, and those that the user hides from the program.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace shaderlog::agent {

// Whether using the extension may leave work uncaptured. That includes all that are newer than this build.
bool IsUnsupportedExtension(std::string_view name);

// `hidden` has the values of --hide-extension.
bool IsHiddenExtension(std::string_view name, std::span<const std::string> hidden);

// The end of a notice: how to keep the program from using `extension`, which is empty if it isn't known.
std::string RemedyFor(std::string_view extension);

}  // namespace shaderlog::agent
