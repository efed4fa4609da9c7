#include "lib/base/units.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace shaderlog {
namespace {

// Sizes and durations stay far below this, so sums of a few can't overflow.
constexpr double kLargestQuantity = 1e18;

// Word processors put it between a number and its unit.
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

struct Unit {
  std::string_view spellings;  // Separated by spaces.
  double scale;
};

// Consumes a number and its unit from the front of `text`.
std::optional<double> TakeQuantity(std::string_view& text, std::span<const Unit> units) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc() || !(number >= 0)) return std::nullopt;
  text = Trim(text.substr(end - text.begin()));
  if (text.starts_with(kNoBreakSpace)) text.remove_prefix(kNoBreakSpace.size());
  const std::string name = Lowercase(text.substr(0, text.find_first_of("0123456789 ")));
  text = Trim(text.substr(name.size()));
  for (const Unit& unit : units) {
    const auto spellings = Split(unit.spellings, ' ');
    if (std::ranges::count(spellings, name) != 0) return number * unit.scale;
  }
  return std::nullopt;
}

}  // namespace

uint64_t ParseNumber(std::string_view text) {
  const bool hex = text.starts_with("0x");
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin() + (hex ? 2 : 0), text.end(), number, hex ? 16 : 10);
  if (error == std::errc::result_out_of_range) Fail<UsageError>("'{}' doesn't fit in 64 bits", text);
  if (error != std::errc() || end != text.end())
    Fail<UsageError>("'{}' isn't a whole number from 0 up", text);
  return number;
}

uint64_t ParseSize(std::string_view text) {
  static constexpr std::array<Unit, 5> kUnits{
      {{" b", 1}, {"k kb kib", kKiB}, {"m mb mib", kMiB}, {"g gb gib", kGiB}, {"t tb tib", 1024. * kGiB}}};
  std::string_view rest = Trim(text);
  const std::optional<double> bytes = TakeQuantity(rest, kUnits);
  if (!bytes || !rest.empty() || *bytes > kLargestQuantity) {
    Fail<UsageError>("'{}' isn't a size such as 64K, 512M or 4G", text);
  }
  return static_cast<uint64_t>(*bytes);
}

std::string FormatSize(uint64_t bytes) {
  if (bytes < kKiB) return fmt::format("{}B", bytes);
  auto scaled = static_cast<double>(bytes) / kKiB;
  std::string_view units = "KMGT";
  for (; scaled >= 1024 && units.size() > 1; units.remove_prefix(1)) scaled /= 1024;
  std::string number = fmt::format("{:.1f}", scaled);
  if (number.ends_with(".0")) number.resize(number.size() - 2);
  return number + units.front();
}

std::chrono::microseconds ParseDuration(std::string_view text) {
  static constexpr std::array<Unit, 7> kUnits{{{"ms", 1e3},
                                               {"s sec secs second seconds", 1e6},
                                               {"m min mins minute minutes", 60e6},
                                               {"h hr hrs hour hours", 3600e6},
                                               {"d day days", 86400e6},
                                               {"w week weeks", 604800e6},
                                               {"y year years", 365 * 86400e6}}};
  double total = 0;
  std::string_view rest = Trim(text);
  do {
    const std::optional<double> part = TakeQuantity(rest, kUnits);
    total += part.value_or(0);
    if (!part || total > kLargestQuantity)
      Fail<UsageError>("'{}' isn't a duration such as 30s, 5m or 7d", text);
  } while (!rest.empty());
  return std::chrono::microseconds(std::llround(total));
}

std::string FormatDuration(std::chrono::microseconds duration) {
  using std::chrono::days, std::chrono::hours, std::chrono::minutes, std::chrono::seconds;
  static constexpr std::array<std::pair<char, seconds>, 4> kUnits{
      {{'d', days(1)}, {'h', hours(1)}, {'m', minutes(1)}, {'s', seconds(1)}}};
  std::string text;
  for (const auto& [name, length] : kUnits) {
    if (duration >= length) text += fmt::format("{}{}", duration / length, name);
    duration %= length;
  }
  if (duration.count() != 0 || text.empty())
    text += fmt::format("{}ms", static_cast<double>(duration.count()) / 1e3);
  return text;
}

}  // namespace shaderlog
