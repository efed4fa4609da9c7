// The daemon's own diagnostics. Any thread may write them. Only rare events belong above the debug level.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "lib/base/enum_names.h"

namespace shaderlog::daemon {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarn, kError };

inline constexpr EnumNames<LogLevel, 4> kLogLevelNames{{"debug", "info", "warn", "error"}};

// Drops the lines below this level. It starts as kInfo.
void SetLogLevel(LogLevel level);

// The log goes to stderr. If stderr is the file at `path`, this makes it a rotating file: at 256 KiB,
// daemon.log becomes daemon.1.log, and stderr follows to a new daemon.log. Two old files are kept. A
// later call opens the file anew, in case it was removed.
//
// Call it only once the daemon has started. Until then another daemon may own the file, and a launcher reads
// the reason for a failure from the file that it opened.
void RotateLogIfAt(const std::string& path);

// Escapes control characters, since `text` may quote a client.
void WriteLog(LogLevel level, std::string_view text);

template <typename... Args>
void LogDebug(fmt::format_string<Args...> text, Args&&... args) {
  WriteLog(LogLevel::kDebug, fmt::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void LogInfo(fmt::format_string<Args...> text, Args&&... args) {
  WriteLog(LogLevel::kInfo, fmt::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void LogWarning(fmt::format_string<Args...> text, Args&&... args) {
  WriteLog(LogLevel::kWarn, fmt::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void LogError(fmt::format_string<Args...> text, Args&&... args) {
  WriteLog(LogLevel::kError, fmt::format(text, std::forward<Args>(args)...));
}

}  // namespace shaderlog::daemon
