#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace shaderlog {

// Wall-clock time: microseconds since 1970, UTC.
using Timestamp = uint64_t;
// For deadlines and intervals.
using Clock = std::chrono::steady_clock;

Timestamp Now();
// "2026-01-02T03:04:05.678901Z"
std::string FormatTime(Timestamp time);
// A duration before `now` ("5m"), or RFC 3339. Without a zone it is local time, and the time of day may be
// left out. Throws UsageError.
Timestamp ParseTime(std::string_view text, Timestamp now);
// What poll() wants for waiting until `deadline`.
int PollTimeout(Clock::time_point deadline);

}  // namespace shaderlog
