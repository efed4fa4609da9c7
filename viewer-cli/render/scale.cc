#include "viewer-cli/render/scale.h"

#include <algorithm>
#include <charconv>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace shaderlog::cli {
namespace {

std::optional<double> ParseEnd(std::string_view text) {
  text = Trim(text);
  if (text.empty()) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin() + text.starts_with('+'), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number))
    Fail<UsageError>("'{}' isn't a finite number", text);
  return number;
}

}  // namespace

void ScaleOptions::ParseRange(std::string_view text) {
  const size_t dots = text.find("..");
  // In "0...5", a dot could belong to either number.
  if (dots == std::string_view::npos || dots != text.rfind("..") || Trim(text) == "..")
    Fail<UsageError>("'{}' isn't a range such as 0..1, -0.5..0.5 or ..1e3", text);
  low = ParseEnd(text.substr(0, dots));
  high = ParseEnd(text.substr(dots + 2));
  if (low && high && *low >= *high)
    Fail<UsageError>("'{}' must go from a lower number to a higher one", text);
}

void ScaleOptions::Check() const {
  if (is_log && (low.value_or(1) <= 0 || high.value_or(1) <= 0))
    Fail<UsageError>("--range: with --log, its ends must be above 0");
}

void Scale::Include(double value) {
  if (!HasPlaceFor(value)) return;
  min_ = std::min(min_, value);
  max_ = std::max(max_, value);
}

double Scale::low() const { return options_.low.value_or(std::min(min_, options_.high.value_or(min_))); }

double Scale::high() const { return options_.high.value_or(std::max(max_, options_.low.value_or(max_))); }

// Halving keeps the widest range from overflowing.
double Scale::PlaceOf(double value) const {
  const double start = Warped(low()) / 2;
  const double range = Warped(high()) / 2 - start;
  return range > 0 ? (Warped(std::clamp(value, low(), high())) / 2 - start) / range : kFlatPlace;
}

std::string Scale::LabelAt(double place) const {
  // Enough digits to tell the ends apart.
  int digits = 6;
  const auto label = [&](double value) { return fmt::format("{:.{}g}", value, digits); };
  while (!is_flat() && label(low()) == label(high())) ++digits;
  if (min_ < low() && (place == 0 || is_flat())) return "<=" + label(low());
  if (max_ > high() && (place == 1 || is_flat())) return ">=" + label(high());
  if (place == 0 || place == 1) return label(place == 0 ? low() : high());
  const double warped = std::lerp(Warped(low()), Warped(high()), place);
  return label(is_log() ? std::exp(warped) : warped);
}

}  // namespace shaderlog::cli
