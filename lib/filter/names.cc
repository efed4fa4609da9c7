#include "lib/filter/names.h"

#include <fnmatch.h>

#include "lib/base/text.h"

namespace shaderlog {
namespace {

// Removes the last part that names something, and returns it. It is empty if there is none.
std::string_view TakeLastPart(std::string_view& path) {
  while (!path.empty()) {
    const std::string_view part = FileName(path);
    path.remove_suffix(std::min(part.size() + 1, path.size()));
    if (!part.empty() && part != "." && part != "..") return part;
  }
  return {};
}

}  // namespace

bool PathsMatch(std::string_view first, std::string_view second) {
  for (bool has_common_part = false;; has_common_part = true) {
    const std::string_view ours = TakeLastPart(first);
    const std::string_view theirs = TakeLastPart(second);
    if (ours.empty() || theirs.empty()) return has_common_part;
    if (ours != theirs) return false;
  }
}

std::string_view WithoutDawnPrefix(std::string_view name) {
  constexpr std::string_view kAheadOfType = "Dawn_";
  const size_t type = name.starts_with("Dawn") ? name.find(kAheadOfType) : std::string_view::npos;
  if (type == std::string_view::npos) return name;
  const size_t end = name.find('_', type + kAheadOfType.size());
  return end == std::string_view::npos ? name : name.substr(end + 1);
}

bool MatchesName(const std::string& pattern, std::string_view name) {
  const auto matches = [&](std::string_view text) {
    return !text.empty() && (text == pattern || fnmatch(pattern.c_str(), std::string(text).c_str(), 0) == 0);
  };
  return matches(name) || matches(WithoutDawnPrefix(name));
}

}  // namespace shaderlog
