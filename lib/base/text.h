#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shaderlog {

// The parts between separators, empty ones included.
std::vector<std::string_view> Split(std::string_view text, char separator);
std::string_view Trim(std::string_view text, std::string_view unwanted = " \t\r\n");
// ASCII only, whatever the locale.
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

// The length of the well-formed UTF-8 character that `text` starts with, or 0 if it starts with none.
size_t Utf8Length(std::string_view text);

// Appends `text` so that it stays one inert line on a terminal: control characters, direction overrides and
// malformed UTF-8 become C escapes.
void AppendPrintable(std::string& out, std::string_view text);
std::string Printable(std::string_view text);

void AppendNumber(std::string& out, uint64_t number);
// "1,536"
std::string Grouped(uint64_t number);
// "1 record", "1,536 records"
std::string Counted(uint64_t number, std::string_view noun);

// An environment variable's value, unless it is unset or empty.
std::optional<std::string> GetEnv(const std::string& name);

}  // namespace shaderlog
