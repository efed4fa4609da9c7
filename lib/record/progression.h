#pragma once

#include <span>
#include <utility>

#include "lib/base/vectorized.h"

namespace shaderlog {

// Fills `values` with `first`, then each the one before plus `step`. They wrap around.
template <typename T>
SHADERLOG_VECTORIZED static void FillProgression(std::span<T> values, T first, T step) {
  for (T& place : values) place = std::exchange(first, static_cast<T>(first + step));
}

}  // namespace shaderlog
