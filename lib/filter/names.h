// How the names that users type match the names of files, shaders and pipelines.
#pragma once

#include <string>
#include <string_view>

namespace shaderlog {

// Whether one path is the end of the other, by whole parts. Either kind of slash separates parts, and "." and
// ".." are ignored.
bool PathsMatch(std::string_view first, std::string_view second);

// Returns a debug name without what Dawn puts ahead of a label, such as "DawnDbg=1;Dawn_Buffer_".
std::string_view WithoutDawnPrefix(std::string_view name);

// Whether `pattern` is that debug name, or a glob that matches it, with or without Dawn's prefix. Nothing
// matches an empty name.
bool MatchesName(const std::string& pattern, std::string_view name);

}  // namespace shaderlog
