#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace shaderlog {

// Maps the values of an enum to the names that users type and read. The values must count from 0.
template <typename Enum, size_t kCount>
struct EnumNames {
  std::array<std::string_view, kCount> names;

  constexpr std::string_view operator[](Enum value) const { return names[static_cast<size_t>(value)]; }

  // Ignores letter case. Throws a UsageError that lists the choices.
  Enum Parse(std::string_view text) const {
    const auto found = std::ranges::find(names, Lowercase(text));
    if (found == names.end()) Fail<UsageError>("'{}' isn't one of: {}", text, Join(names, ", "));
    return static_cast<Enum>(found - names.begin());
  }

  // Converts a number from the wire or the disk. Throws an Error if no value has that number.
  Enum FromNumber(uint64_t number) const {
    if (number >= kCount) Fail("{} isn't the number of one of: {}", number, Join(names, ", "));
    return static_cast<Enum>(number);
  }
};

}  // namespace shaderlog
