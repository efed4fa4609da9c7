#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include "lib/base/error.h"

namespace shaderlog::cli::dap {

// Numbers the things that an editor can ask about until the next move. No number is used twice, so a stale
// one gives an error rather than a wrong value.
template <typename T>
class Handles {
 public:
  explicit Handles(std::string_view noun) : noun_(noun) {}

  int64_t Add(T item) {
    items_.push_back(std::move(item));
    return first_ + std::ssize(items_) - 1;
  }

  // The result lasts until Clear.
  T& operator[](int64_t handle) {
    if (handle < first_ || handle >= first_ + std::ssize(items_))
      Fail("there is no {} {} at this stop", noun_, handle);
    return items_[handle - first_];
  }

  void Clear() {
    first_ += std::ssize(items_);
    items_.clear();
  }

 private:
  std::string_view noun_;
  std::deque<T> items_;
  int64_t first_ = 1;
};

}  // namespace shaderlog::cli::dap
