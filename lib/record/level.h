#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/enum_names.h"

namespace shaderlog {

// The numbers are stored.
enum class Level : uint8_t { kTrace, kDebug, kInfo, kWarn, kError, kFatal };

inline constexpr EnumNames<Level, 6> kLevelNames{{"trace", "debug", "info", "warn", "error", "fatal"}};

struct SourceLine {
  std::string file;   // Empty if unknown.
  uint32_t line = 0;  // 0 if unknown.

  bool operator==(const SourceLine&) const = default;
};

// Returns the level that a message's prefix gives it, such as "error:" or "[WARN]". A rust-gpu panic is
// kFatal, and any other message is kInfo.
Level LevelOfMessage(std::string_view message);

// A message such as "warn: >>" is only a prefix for the next one. Returns that prefix, "warn: ", or nothing
// for any other message.
std::optional<std::string_view> LeadIn(std::string_view message);

// Returns the source line that a rust-gpu panic names, or nothing for any other message.
std::optional<SourceLine> PanicLocation(std::string_view message);

}  // namespace shaderlog
