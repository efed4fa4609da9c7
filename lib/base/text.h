#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shaderlog {

// Returns the parts between separators, including empty ones.
std::vector<std::string_view> Split(std::string_view text, char separator);
std::string_view Trim(std::string_view text, std::string_view unwanted = " \t\r\n");
// Returns the last part of a path. It splits at backslashes too, since shaders may be compiled on Windows.
std::string_view FileName(std::string_view path);
// Changes only ASCII letters, whatever the locale.
std::string Lowercase(std::string_view text);

template <typename Strings>
std::string Join(const Strings& parts, std::string_view separator) {
  std::string joined;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) joined += separator;
    joined += part;
    first = false;
  }
  return joined;
}

// Returns the length of the UTF-8 character at the start of `text`, or 0 if it is malformed or missing.
size_t Utf8Length(std::string_view text);

// Appends `text` as one line that a terminal won't interpret. Control characters, direction overrides and
// malformed UTF-8 become C escapes.
void AppendPrintable(std::string& out, std::string_view text);
std::string Printable(std::string_view text);

void AppendNumber(std::string& out, uint64_t number);
// Returns a number with its thousands separated: "1,536".
std::string Grouped(uint64_t number);
// Returns a number with its noun: "1 record" or "1,536 records".
std::string Counted(uint64_t number, std::string_view noun);

// Returns an environment variable's value, or nothing if it is unset or empty.
std::optional<std::string> GetEnv(const std::string& name);

}  // namespace shaderlog
