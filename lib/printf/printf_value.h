#pragma once

#include <cstdint>
#include <string>

#include "lib/printf/argument.h"

namespace shaderlog {

// How to print one scalar: a printf conversion, less its length and vector size, which the type decides.
struct Conversion {
  static constexpr int kMaxWidth = 256;  // Bounds the precision too.
  static constexpr char kByType = '\0';

  char letter = kByType;  // One of "diuoxXcpfFeEgGaA", or kByType for the value's own shortest form.
  bool left_aligned = false;
  bool zero_padded = false;
  bool alternate = false;
  char positive_sign = '\0';  // '+', ' ' or none.
  int width = 0;
  int precision = -1;  // Negative if not given.

  bool operator==(const Conversion&) const = default;

  bool IsForFloats() const;
};

// Appends `value` as C would in the "C" locale. The conversion must suit the value: one for floats with a
// float, one for integers with anything else but kOpaque, or kByType.
void AppendConverted(std::string& out, const Conversion& conversion, const Scalar& value);

}  // namespace shaderlog
