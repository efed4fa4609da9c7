#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>

namespace shaderlog::cli {

// What --range and --log ask for.
struct ScaleOptions {
  // Parses "A..B", where either end may be left out. Throws a UsageError for anything else.
  void ParseRange(std::string_view text);
  // Throws a UsageError if the two don't go together.
  void Check() const;

  std::optional<double> low, high;
  bool is_log = false;
};

// Gives finite values a place from 0 to 1. An end that the options leave open follows the values.
class Scale {
 public:
  static constexpr double kFlatPlace = 0.5;

  explicit Scale(const ScaleOptions& options) : options_(options) {}

  // A logarithmic scale has no place for a value that isn't positive, and Include ignores such a value.
  bool HasPlaceFor(double value) const { return !options_.is_log || value > 0; }
  void Include(double value);

  bool is_log() const { return options_.is_log; }
  // Whether it has included no value. The functions below need one.
  bool empty() const { return min_ > max_; }
  bool is_flat() const { return !empty() && low() == high(); }
  double low() const;
  double high() const;
  // A value beyond an end has that end's place.
  double PlaceOf(double value) const;
  // The label of an end starts with "<=" or ">=" if values lie beyond it.
  std::string LabelAt(double place) const;

 private:
  double Warped(double value) const { return options_.is_log ? std::log(value) : value; }

  ScaleOptions options_;
  double min_ = HUGE_VAL, max_ = -HUGE_VAL;
};

}  // namespace shaderlog::cli
