#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shaderlog {

// Returns the names that `typed` is most likely a slip for, in their given order, or none if all are far off.
std::vector<std::string> NearestNames(std::string_view typed, std::span<const std::string> names);

}  // namespace shaderlog
