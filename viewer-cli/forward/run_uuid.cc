#include "viewer-cli/forward/run_uuid.h"

#include <fmt/core.h>

#include <charconv>

#include "lib/base/hash.h"

namespace shaderlog::cli {

RunUuid RunUuid::Of(const RunIdentity& identity) {
  constexpr size_t kHalfDigits = 16;
  const auto read = [](std::string_view digits, uint64_t& half) {
    return std::from_chars(digits.begin(), digits.end(), half, 16).ptr == digits.end();
  };
  const std::string_view name = identity.uuid;
  RunUuid uuid;
  if (name.size() == 2 * kHalfDigits && read(name.substr(0, kHalfDigits), uuid.high) &&
      read(name.substr(kHalfDigits), uuid.low)) {
    return uuid;
  }
  return {Hash(name, 1), Hash(name, 2)};
}

std::string RunUuid::Text() const {
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xFFFF, high & 0xFFFF,
                     low >> 48, low & 0xFFFF'FFFF'FFFF);
}

}  // namespace shaderlog::cli
