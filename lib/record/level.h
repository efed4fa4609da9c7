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

// The level that a message gives itself by starting with "error:", "[WARN]" and so on, or by being a rust-gpu
// panic. Any other message is kInfo.
Level LevelOfMessage(std::string_view message);

// For a message such as "warn: >>", which only introduces the next one, what to put ahead of that: "warn: ".
std::optional<std::string_view> LeadIn(std::string_view message);

// The place that a rust-gpu panic message names, if it is one and names any.
std::optional<SourceLine> PanicLocation(std::string_view message);

}  // namespace shaderlog
