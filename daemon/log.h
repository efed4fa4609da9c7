// The daemon's own diagnostics, on stderr. Only rare events belong here.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

namespace shaderlog::daemon {

enum class Severity { kInfo, kWarning };

// Escapes control characters, since `text` may quote a client.
void WriteLog(Severity severity, std::string_view text);

template <typename... Args>
void LogInfo(fmt::format_string<Args...> text, Args&&... args) {
  WriteLog(Severity::kInfo, fmt::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
void LogWarning(fmt::format_string<Args...> text, Args&&... args) {
  WriteLog(Severity::kWarning, fmt::format(text, std::forward<Args>(args)...));
}

// Empties the file to which a launcher redirected stderr, if it has grown large.
void TrimLog(const std::string& path);

}  // namespace shaderlog::daemon
