#include "lib/debugger/line_matcher.h"

#include <algorithm>

namespace shaderlog::debugger {
namespace {

using NumberedLines = std::vector<std::pair<uint32_t, std::string_view>>;

// Past this, the lines between the first edit and the last are paired in order.
constexpr size_t kMaxAlignedPairs = 16 << 20;

NumberedLines Trimmed(const spirv::SourceText::Lines& lines) {
  NumberedLines trimmed;
  for (const auto& [number, text] : lines) trimmed.emplace_back(number, Trim(text));
  return trimmed;
}

// Any two lines make a pair, and what they start and end with makes it a better one.
uint32_t Likeness(std::string_view a, std::string_view b) {
  const auto start = std::ranges::mismatch(a, b).in1 - a.begin();
  const auto end = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  return static_cast<uint32_t>(1 + start + end);
}

// Pairs the lines in order, with the greatest sum of likeness (Needleman-Wunsch). The keys are b's numbers.
std::map<uint32_t, uint32_t> Align(const NumberedLines& a, const NumberedLines& b) {
  std::map<uint32_t, uint32_t> pairs;
  size_t first = 0, rows = a.size(), columns = b.size();
  for (; first < std::min(rows, columns) && a[first].second == b[first].second; ++first)
    pairs[b[first].first] = a[first].first;
  for (; first < std::min(rows, columns) && a[rows - 1].second == b[columns - 1].second; --rows, --columns)
    pairs[b[columns - 1].first] = a[rows - 1].first;
  const std::span left = std::span(a).subspan(first, rows - first);
  const std::span right = std::span(b).subspan(first, columns - first);
  if (left.size() * right.size() > kMaxAlignedPairs) {
    for (size_t at = 0; at < std::min(left.size(), right.size()); ++at)
      pairs[right[at].first] = left[at].first;
    return pairs;
  }

  std::vector best(left.size() + 1, std::vector<uint32_t>(right.size() + 1));
  for (size_t i = 0; i < left.size(); ++i) {
    for (size_t j = 0; j < right.size(); ++j)
      best[i + 1][j + 1] =
          std::max({best[i][j + 1], best[i + 1][j], best[i][j] + Likeness(left[i].second, right[j].second)});
  }
  for (size_t i = left.size(), j = right.size(); i != 0 && j != 0;) {
    if (best[i][j] == best[i - 1][j]) {
      --i;
    } else if (best[i][j] == best[i][j - 1]) {
      --j;
    } else {
      --i;
      --j;
      pairs[right[j].first] = left[i].first;
    }
  }
  return pairs;
}

}  // namespace

int64_t LineMatcher::Match(std::string_view file, uint32_t line) {
  const auto [entry, is_new] = matches_.try_emplace(file);
  if (is_new) entry->second = Align(Trimmed(CounterpartOf(file)), Trimmed(second_.TextOf(file)));
  // Without both texts, the numbers are all there is to go by.
  if (entry->second.empty()) return line;
  const auto match = entry->second.find(line);
  return match == entry->second.end() ? -int64_t{line} : match->second;
}

// A file of another name can only be the first's own main file.
const spirv::SourceText::Lines& LineMatcher::CounterpartOf(std::string_view file) const {
  const auto& files = first_.map().text().files();
  auto other = files.find(std::string(file));
  if (other == files.end())
    other =
        std::ranges::find_if(files, [&](const auto& one) { return FileName(one.first) == FileName(file); });
  if (other == files.end())
    other = std::ranges::max_element(files, {}, [](const auto& one) { return one.second.size(); });
  return other == files.end() ? first_.TextOf(file) : other->second;
}

}  // namespace shaderlog::debugger
