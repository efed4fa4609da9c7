#include <gmock/gmock.h>

#include <random>

#include "lib/base/bytes.h"
#include "lib/base/columns.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/spelling.h"
#include "lib/base/text.h"
#include "lib/base/time.h"
#include "lib/base/units.h"

namespace shaderlog {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;
using testing::ElementsAre;

TEST(Units, ParsesNumbers) {
  EXPECT_EQ(ParseNumber("007"), 7);
  EXPECT_EQ(ParseNumber("0xfF"), 255);
  EXPECT_EQ(ParseNumber("18446744073709551615"), UINT64_MAX);
  for (const char* text : {"", "0x", "-1", "+1", "1.0", "1 ", "0x-1", "18446744073709551616"}) {
    EXPECT_THROW(ParseNumber(text), UsageError) << text;
  }
}

TEST(Units, ParsesSizes) {
  EXPECT_EQ(ParseSize("65536"), 65536);
  EXPECT_EQ(ParseSize("64K"), 64 * kKiB);
  EXPECT_EQ(ParseSize(" 4 GiB "), 4 * kGiB);
  EXPECT_EQ(ParseSize("512mb"), 512 * kMiB);
  EXPECT_EQ(ParseSize("1.5G"), 1536 * kMiB);
  for (const char* text : {"", "K", "-1", "1X", "1K1", "1e3", "inf", "nan", "9999999T"}) {
    EXPECT_THROW(ParseSize(text), UsageError) << text;
  }
}

TEST(Units, FormatsSizesThatItReads) {
  EXPECT_EQ(FormatSize(1023), "1023B");
  EXPECT_EQ(FormatSize(1536 * kMiB), "1.5G");
  for (uint64_t bytes = 1; bytes < kGiB << 20; bytes *= 2) EXPECT_EQ(ParseSize(FormatSize(bytes)), bytes);
}

TEST(Units, ParsesDurations) {
  EXPECT_EQ(ParseDuration("500ms"), 500ms);
  EXPECT_EQ(ParseDuration("1h30m"), 90min);
  EXPECT_EQ(ParseDuration("1 week 2 Days"), 9 * 24h);
  EXPECT_EQ(ParseDuration("1y"), 365 * 24h);
  EXPECT_EQ(ParseDuration("4.1s"), 4100ms) << "4.1 * 1e6 falls just short in binary";
  for (const char* text : {"", "5", "s", "-5s", "5s3", "5x", "infs", "99999999999w"}) {
    EXPECT_THROW(ParseDuration(text), UsageError) << text;
  }
}

constexpr Timestamp kTime = 1'767'323'045'678'901;

TEST(Time, ReadsWhatItWrites) {
  EXPECT_EQ(FormatTime(kTime), "2026-01-02T03:04:05.678901Z");
  std::mt19937_64 random(1);
  for (int i = 0; i < 200; ++i) {
    const Timestamp time = random() % (4 * kTime);
    EXPECT_EQ(ParseTime(FormatTime(time), 0), time);
  }
}

TEST(Time, ParsesZonesAndAges) {
  EXPECT_EQ(ParseTime("2026-01-02 08:34:05.678901999+05:30", 0), kTime);
  EXPECT_EQ(ParseTime("2026-01-01t19:04:05.678901-08:00", 0), kTime);
  EXPECT_EQ(ParseTime("2026-01-02", 0), ParseTime("2026-01-02T00:00", 0));
  EXPECT_EQ(ParseTime("1960-01-01T00:00:00z", kTime), 0);
  EXPECT_EQ(ParseTime("now", kTime), kTime);
  EXPECT_EQ(ParseTime("5s ago", kTime), kTime - 5'000'000);
  EXPECT_EQ(ParseTime("9999w", kTime), 0);
  for (const char* text : {"", "2026-02-30", "2026-01-02T25:00", "2026-01-02T03", "2026-01-02T03:04Zx", "5",
                           "27-12-31", "1-2-3", "027-12-31T00:00Z"}) {
    EXPECT_THROW(ParseTime(text, kTime), UsageError) << text;
  }
}

TEST(Time, TakesDaysByNameAndTimesOfDay) {
  const auto local = [](const char* text) { return ParseTime(text, 0); };
  const Timestamp now = local("2028-03-01 00:30");
  EXPECT_EQ(ParseTime("today", now), local("2028-03-01"));
  EXPECT_EQ(ParseTime("yesterday", now), local("2028-02-29"));
  EXPECT_EQ(ParseTime("yesterday 23:15", now), local("2028-02-29 23:15"));
  EXPECT_EQ(ParseTime("9:05:07", now), local("2028-03-01 09:05:07"));
  for (const char* text : {"25:00", "10:", ":", "todays", "today noon"})
    EXPECT_THROW(ParseTime(text, now), UsageError) << text;
}

TEST(Columns, WideCharactersTakeTwoAndCombiningOnesNone) {
  EXPECT_EQ(DisplayWidth("größer"), 6);
  EXPECT_EQ(DisplayWidth("影a"), 3);
  EXPECT_EQ(DisplayWidth("e\u0301"), 1);
}

TEST(Columns, WrapsAtSpacesOrElseBetweenCharacters) {
  using Lines = std::vector<std::string_view>;
  EXPECT_EQ(Wrap("one two  three", 7), (Lines{"one two", "three"}));
  EXPECT_EQ(Wrap("a bcdefg", 4), (Lines{"a", "bcde", "fg"}));
  EXPECT_EQ(Wrap("影の描", 5), (Lines{"影の", "描"}));
  EXPECT_EQ(Wrap("影の", 1), (Lines{"影", "の"}));
  EXPECT_EQ(Wrap("ae\u0301b", 2), (Lines{"ae\u0301", "b"}));
  EXPECT_EQ(Wrap("", 3), Lines{""});
}

TEST(Text, NearestNamesAreAFewSlipsAway) {
  const std::vector<std::string> names{"query", "run", "runs", "status", "stats"};
  using Names = std::vector<std::string>;
  EXPECT_EQ(NearestNames("qeury", names), Names{"query"});
  EXPECT_EQ(NearestNames("QUERY", names), Names{"query"});
  EXPECT_EQ(NearestNames("statu", names), (Names{"status", "stats"}));
  EXPECT_EQ(NearestNames("rn", names), Names{"run"});
  EXPECT_EQ(NearestNames("frobnicate", names), Names{});
  EXPECT_EQ(NearestNames("", names), Names{});
}

TEST(Text, PrintableKeepsTextAndEscapesTheRest) {
  EXPECT_EQ(Printable("naïve → 🙂"), "naïve → 🙂");
  EXPECT_EQ(Printable("a\tb\r\n\0\x1b[2J\x7f"sv), R"(a\tb\r\n\x00\x1b[2J\x7f)");
  EXPECT_EQ(Printable("\xc2\x9b"), R"(\xc2\x9b)") << "a C1 control";
  EXPECT_EQ(Printable("\xe2\x80\xa8"), R"(\xe2\x80\xa8)") << "a line separator";
  EXPECT_EQ(Printable(std::string{'\xe2', '\x80', '\xae'}), R"(\xe2\x80\xae)") << "a direction override";
  EXPECT_EQ(Printable("\xe0\x80\x80"), R"(\xe0\x80\x80)") << "overlong";
  EXPECT_EQ(Printable("\xed\xa0\x80"), R"(\xed\xa0\x80)") << "a surrogate";
  EXPECT_EQ(Printable("\xf4\x90\x80\x80"), R"(\xf4\x90\x80\x80)") << "past Unicode";
  EXPECT_EQ(Printable("\xe2\x86z\xe2"), R"(\xe2\x86z\xe2)") << "cut short";
}

TEST(Text, SplitsAndCounts) {
  EXPECT_THAT(Split(",a,,b", ','), ElementsAre("", "a", "", "b"));
  EXPECT_EQ(Trim(" \t "), "");
  EXPECT_EQ(Counted(1, "record"), "1 record");
  EXPECT_EQ(Counted(1'002'003, "dispatch"), "1,002,003 dispatches");
}

TEST(Text, TakesTheFileNameFromEitherKindOfPath) {
  EXPECT_EQ(FileName("/src/blur.comp"), "blur.comp");
  EXPECT_EQ(FileName(R"(C:/src\blur.comp)"), "blur.comp");
  EXPECT_EQ(FileName("blur.comp"), "blur.comp");
  EXPECT_EQ(FileName("src/"), "");
}

TEST(Bytes, WritesVarintsAndZigzagStepsAsProtobufDoes) {
  std::string bytes;
  ByteWriter out(bytes);
  out.Varint(150);
  uint64_t previous = 10;
  for (const uint64_t number : {9, 10, 8}) out.Step(number, previous);
  EXPECT_EQ(bytes, "\x96\x01\x01\x02\x03");
}

TEST(Bytes, ReadsWhatItWrites) {
  const std::vector<uint64_t> numbers{0, 127, 128, UINT64_MAX, 1, uint64_t{1} << 63, 0};
  std::string bytes;
  ByteWriter out(bytes);
  uint64_t previous = 0;
  for (const uint64_t number : numbers) {
    out.Varint(number);
    out.Step(number, previous);
  }
  ByteReader in(bytes);
  previous = 0;
  for (const uint64_t number : numbers) {
    EXPECT_EQ(in.Varint(), number);
    EXPECT_EQ(in.Step(previous), number);
  }
  EXPECT_EQ(in.rest(), "");
}

TEST(Bytes, RefusesWhatDoesNotFit) {
  EXPECT_THROW(ByteReader("\x80").Varint(), Error);
  EXPECT_THROW(ByteReader(std::string(9, '\xff') + '\x02').Varint(), Error) << "65 bits";
  EXPECT_THROW(ByteReader(std::string(11, '\x80')).Varint(), Error);
  EXPECT_THROW(ByteReader("\x80\x80\x80\x80\x10").Varint32(), Error);
  EXPECT_THROW(ByteReader("\x02z").String(), Error);
  EXPECT_THROW(ByteReader("four").Array<uint64_t>(UINT32_MAX), Error);
  EXPECT_THROW(ByteReader("z").ExpectEnd(), Error);
}

TEST(Hash, IsXxh3) { EXPECT_EQ(Hash(""), 0x2D06800538D394C2); }

}  // namespace
}  // namespace shaderlog
