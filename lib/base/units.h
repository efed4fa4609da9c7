// Parses and formats numbers, sizes and durations. The parsers throw a UsageError for bad text.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace shaderlog {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

// Parses a decimal number, or a hexadecimal one after "0x".
uint64_t ParseNumber(std::string_view text);

// Parses a size such as "65536", "64K", "4 GiB", "512mb" or "1.5G". Every unit is a power of 1024.
uint64_t ParseSize(std::string_view text);
// Returns text that ParseSize reads, such as "64K" or "1.5G".
std::string FormatSize(uint64_t bytes);

// Parses a duration such as "500ms", "30s", "5m", "2h", "7d" or "1w", or a sum such as "1h30m".
std::chrono::microseconds ParseDuration(std::string_view text);
// Returns text that ParseDuration reads, such as "7d" or "1h30m".
std::string FormatDuration(std::chrono::microseconds duration);

}  // namespace shaderlog
