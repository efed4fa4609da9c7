#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shaderlog {

// Returns the names that `typed` is most likely a slip for, in their given order, or none if all are far off.
std::vector<std::string> NearestNames(std::string_view typed, std::span<const std::string> names);

// Returns "did you mean 'a' or 'b'?" with those names, or `otherwise` if there are none.
std::string SpellingHint(std::string_view typed, std::span<const std::string> names,
                         std::string_view otherwise);

// Returns the first few names in quotes: "'a', 'b' and more".
std::string QuotedNames(std::span<const std::string> names, std::string_view separator);

}  // namespace shaderlog
