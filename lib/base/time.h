#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace shaderlog {

// Wall-clock time: microseconds since 1970, UTC.
using Timestamp = uint64_t;
// The clock for deadlines and intervals.
using Clock = std::chrono::steady_clock;

Timestamp Now();
// Formats a time as RFC 3339 in UTC: "2026-01-02T03:04:05.678901Z".
std::string FormatTime(Timestamp time);
// Parses an age such as "5m", which counts back from `now`, or an RFC 3339 time. A time without a zone is
// local, and its time of day may be left out. Its date may be "today", "yesterday" or left out. Throws a
// UsageError for anything else.
Timestamp ParseTime(std::string_view text, Timestamp now);
// Returns the timeout with which poll() waits until `deadline`.
int PollTimeout(Clock::time_point deadline);

}  // namespace shaderlog
