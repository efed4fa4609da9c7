#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <string>
#include <string_view>

#include "lib/printf/argument.h"
#include "lib/record/invocation.h"

namespace shaderlog::cli {

// A short string of words and numbers in a fixed buffer. It is faster than a std::string because it never
// checks its size, so it is only for the ids of one record.
class Phrase {
 public:
  template <size_t kSize>
  Phrase& operator<<(const char (&word)[kSize]) {
    std::memcpy(&text_[size_], word, kSize - 1);
    size_ += kSize - 1;
    return *this;
  }
  Phrase& operator<<(uint64_t number) {
    size_ = std::to_chars(&text_[size_], &text_[size_ + kMaxDigits], number).ptr - text_.data();
    return *this;
  }
  Phrase& operator<<(const Point& point) { return *this << point[0] << "," << point[1] << "," << point[2]; }
  Phrase& operator<<(const Phrase& other) {
    size_ += other.text().copy(&text_[size_], other.size_);
    return *this;
  }
  Phrase& operator<<(const Scalar& value) {
    std::string digits;
    value.AppendTo(digits);
    size_ += digits.copy(&text_[size_], kMaxDigits);
    return *this;
  }

  // Pads the phrase with spaces to `width`. If the phrase is longer, it raises `width` instead.
  void Align(size_t& width) {
    width = std::max(width, size_);
    std::memset(&text_[size_], ' ', width - size_);
    size_ = width;
  }

  std::string_view text() const { return {text_.data(), size_}; }

 private:
  static constexpr size_t kMaxDigits = 20;

  std::array<char, 320> text_;  // Holds every id that one record can have, each of kMaxDigits.
  size_t size_ = 0;
};

}  // namespace shaderlog::cli
