#pragma once

#include <span>

#include "lib/base/vectorized.h"

namespace shaderlog {

// Fills `values` with `first`, then each the one before plus `step`. They wrap around.
template <typename T>
SHADERLOG_VECTORIZED static void FillProgression(std::span<T> values, T first, T step) {
  T next = first;
  for (T& value : values) {
    value = next;
    next = static_cast<T>(next + step);
  }
}

}  // namespace shaderlog
