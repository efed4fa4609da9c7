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

// Whether each value is the one before plus `step`. They may wrap around.
template <typename T>
SHADERLOG_VECTORIZED static bool IsProgression(std::span<const T> values, T step) {
  if (values.empty()) return true;
  if (values.back() != static_cast<T>(values.front() + step * (values.size() - 1))) return false;
  T differences = 0;  // An early exit would keep the loop from being vectorized.
  for (size_t i = 1; i < values.size(); ++i) differences |= (values[i] - values[i - 1]) ^ step;
  return differences == 0;
}

// Whether there are values, and they rise in steps of one, as the threads of a flood do.
template <typename T>
static bool IsConsecutive(std::span<const T> values) {
  return !values.empty() && values.front() <= values.back() && IsProgression<T>(values, 1);
}

}  // namespace shaderlog
