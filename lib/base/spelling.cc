#include "lib/base/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "lib/base/text.h"

namespace shaderlog {
namespace {

// Counts the insertions, deletions, substitutions and swaps of neighbours that turn one text into the other.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> two_back(to.size() + 1), last(to.size() + 1), row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    two_back.swap(last);
    last.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], two_back[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> NearestNames(std::string_view typed, std::span<const std::string> names) {
  std::vector<std::string> nearest;
  size_t least = typed.size() < 8 ? 1 : 2;
  for (const std::string& name : names) {
    const size_t distance = EditDistance(Lowercase(typed), Lowercase(name));
    if (distance < least) nearest.clear();
    if (distance <= least) nearest.push_back(name);
    least = std::min(least, distance);
  }
  return nearest;
}

std::string SpellingHint(std::string_view typed, std::span<const std::string> names,
                         std::string_view otherwise) {
  const std::vector<std::string> nearest = NearestNames(typed, names);
  return nearest.empty() ? std::string(otherwise)
                         : fmt::format("did you mean {}?", QuotedNames(nearest, " or "));
}

std::string QuotedNames(std::span<const std::string> names, std::string_view separator) {
  constexpr size_t kMaxQuoted = 8;
  const auto shown = names.first(std::min(names.size(), kMaxQuoted));
  return fmt::format("'{}'{}", Join(shown, fmt::format("'{}'", separator)),
                     shown.size() < names.size() ? " and more" : "");
}

}  // namespace shaderlog
