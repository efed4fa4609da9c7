#include "lib/base/time.h"

#include <algorithm>
#include <ctime>
#include <limits>
#include <optional>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

namespace shaderlog {
namespace {

constexpr int64_t kMicrosPerSecond = 1'000'000;

// Consumes a fraction of a second, if there is one.
int64_t TakeMicros(const char*& text) {
  if (*text != '.') return 0;
  ++text;
  int64_t micros = 0;
  for (int64_t place = kMicrosPerSecond / 10; *text >= '0' && *text <= '9'; place /= 10) {
    micros += (*text - '0') * place;
    ++text;
  }
  return micros;
}

std::optional<int64_t> ParseCalendarTime(const std::string& text) {
  // strptime takes a year of any length, but 27-12-31 doesn't even say which part is the year.
  if (text.find_first_not_of("0123456789") != 4) return std::nullopt;
  std::tm fields{.tm_isdst = -1};
  const char* rest = strptime(text.c_str(), "%Y-%m-%d", &fields);
  if (rest == nullptr) return std::nullopt;
  const std::chrono::year_month_day date(std::chrono::year(fields.tm_year + 1900),
                                         std::chrono::month(fields.tm_mon + 1),
                                         std::chrono::day(fields.tm_mday));
  if (!date.ok()) return std::nullopt;

  if (*rest == 'T' || *rest == 't' || *rest == ' ') rest = strptime(rest + 1, "%H:%M", &fields);
  if (rest != nullptr && *rest == ':') rest = strptime(rest + 1, "%S", &fields);
  if (rest == nullptr) return std::nullopt;
  const int64_t micros = TakeMicros(rest);
  if (*rest == '\0') return std::mktime(&fields) * kMicrosPerSecond + micros;

  rest = *rest == 'z' ? rest + 1 : strptime(rest, "%z", &fields);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  const int64_t offset = fields.tm_gmtoff;  // timegm overwrites it.
  return (timegm(&fields) - offset) * kMicrosPerSecond + micros;
}

// Puts the local date for "today", "yesterday", or a time of day that stands alone.
std::string WithDate(std::string_view text, Timestamp now) {
  const auto date = [&](int days_back) {
    const auto seconds = static_cast<std::time_t>(now / kMicrosPerSecond);
    std::tm local{};
    localtime_r(&seconds, &local);
    local.tm_mday -= days_back;
    timegm(&local);  // Brings day 0 into the month before.
    return fmt::format("{:04}-{:02}-{:02}", local.tm_year + 1900, local.tm_mon + 1, local.tm_mday);
  };
  const std::string_view word = text.substr(0, text.find(' '));
  if (word == "today" || word == "yesterday")
    return date(word == "today" ? 0 : 1).append(text.substr(word.size()));
  return text.find(':') <= 2 ? fmt::format("{} {}", date(0), text) : std::string(text);
}

}  // namespace

Timestamp Now() {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch())
      .count();
}

std::string FormatTime(Timestamp time) {
  const auto seconds = static_cast<std::time_t>(time / kMicrosPerSecond);
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", utc.tm_year + 1900, utc.tm_mon + 1,
                     utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, time % kMicrosPerSecond);
}

Timestamp ParseTime(std::string_view text, Timestamp now) {
  if (const auto time = ParseCalendarTime(WithDate(Trim(text), now))) return std::max<int64_t>(*time, 0);
  std::string_view age = Trim(text);
  if (age == "now") return now;
  if (age.ends_with(" ago")) age.remove_suffix(4);
  try {
    return now - std::min<uint64_t>(now, ParseDuration(age).count());
  } catch (const UsageError&) {
    Fail<UsageError>(
        "'{}' is neither an age such as 5m nor a time such as yesterday, 10:00 or 2026-01-02T03:04:05Z, "
        "with a year of four digits",
        text);
  }
}

int PollTimeout(Clock::time_point deadline) {
  const int64_t left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
  return static_cast<int>(std::clamp<int64_t>(left, 0, std::numeric_limits<int>::max()));
}

}  // namespace shaderlog
