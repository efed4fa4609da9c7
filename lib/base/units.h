// Numbers, sizes and durations as people type and read them. Bad text throws UsageError.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace shaderlog {

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

// Decimal, or hexadecimal after "0x".
uint64_t ParseNumber(std::string_view text);

// "65536", "64K", "4 GiB", "512mb", "1.5G". Every unit is a power of 1024.
uint64_t ParseSize(std::string_view text);
// "64K" or "1.5G", which ParseSize reads.
std::string FormatSize(uint64_t bytes);

// "500ms", "30s", "5m", "2h", "7d", "1w", or a sum such as "1h30m".
std::chrono::microseconds ParseDuration(std::string_view text);
// "7d" or "1h30m", which ParseDuration reads.
std::string FormatDuration(std::chrono::microseconds duration);

}  // namespace shaderlog
