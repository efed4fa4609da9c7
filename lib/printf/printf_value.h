#pragma once

#include <cstdint>
#include <string>

#include "lib/printf/argument.h"

namespace shaderlog {

// A printf conversion for one scalar. It has no length or vector size, since the argument's type decides
// those.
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

// Appends `value` as C would in the "C" locale. The conversion must suit the value:
// - A float conversion needs a float.
// - An integer conversion needs any other kind but kOpaque.
// - kByType suits every value.
void AppendConverted(std::string& out, const Conversion& conversion, const Scalar& value);

}  // namespace shaderlog
