#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>

#include "lib/printf/printf_format.h"
#include "lib/record/level.h"

namespace shaderlog {
namespace {

constexpr ArgumentType kU32{};
constexpr ArgumentType kU64{ScalarKind::kUnsigned, 64};
constexpr ArgumentType kI32{ScalarKind::kSigned};
constexpr ArgumentType kF32{ScalarKind::kFloat};
constexpr ArgumentType kF64{ScalarKind::kFloat, 64};
constexpr ArgumentType kU32x2{ScalarKind::kUnsigned, 32, 2};
constexpr uint32_t kOneAndAHalf = std::bit_cast<uint32_t>(1.5F);

// The message, then " (!)" if the format has a problem.
std::string Print(const std::string& text, const std::vector<ArgumentType>& types,
                  const std::vector<uint32_t>& words) {
  const PrintfFormat format(text, types);
  std::string message;
  format.AppendMessage(message, words);
  return message + (format.problem().empty() ? "" : " (!)");
}

// Expects `value` to print as it does with snprintf. `length` is the length modifier of its C type.
template <typename T>
void ExpectAsInC(const std::string& start, const char* length, char letter, ArgumentType type, T value) {
  const std::string text = start + length + letter;
  std::vector<uint32_t> words(type.words());
  std::memcpy(words.data(), &value, sizeof value);
  std::array<char, 1024> expected;
  std::snprintf(expected.data(), expected.size(), text.c_str(), value);
  EXPECT_EQ(Print(text, {type}, words), expected.data()) << text << " of " << testing::PrintToString(words);
}

// Returns the start of a conversion: its flags, width and precision.
std::string RandomStart(std::mt19937_64& random) {
  std::string start = "%";
  for (const char flag : {'0', '-', '+', ' ', '#'}) {
    if (random() % 4 == 0) start += flag;
  }
  const auto size = [&] { return std::to_string(random() % (random() % 20 == 0 ? 257 : 20)); };
  if (random() % 2 == 0) start += size();
  if (random() % 2 == 0) start += "." + (random() % 10 == 0 ? "" : size());
  return start;
}

TEST(Printf, IntegersAreAsInC) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 10'000 && !HasFailure(); ++i) {
    const std::string start = RandomStart(random);
    const char letter = "diuoxX"[random() % 6];
    uint64_t value = random();
    value >>= random() % 64;
    if (i % 2 == 0) value = -value;
    ExpectAsInC(start, "l", letter, kU64, value);
    ExpectAsInC(start, "", letter, kI32, static_cast<int32_t>(value));
    ExpectAsInC(start, "h", letter, {ScalarKind::kSigned, 16}, int32_t{static_cast<int16_t>(value)});
    ExpectAsInC(start, "hh", letter, {ScalarKind::kSigned, 8}, int32_t{static_cast<int8_t>(value)});
    ExpectAsInC(start, "", letter, {ScalarKind::kUnsigned, 8}, uint32_t{static_cast<uint8_t>(value)});
  }
}

TEST(Printf, FloatsAreAsInC) {
  using Limits = std::numeric_limits<double>;
  constexpr std::array kEdges{0.0,
                              0.5,
                              1.0,
                              2.5,
                              1e-4,
                              1e-5,
                              1e5,
                              1e6,
                              Limits::max(),
                              Limits::min(),
                              Limits::denorm_min(),
                              Limits::infinity(),
                              Limits::quiet_NaN()};
  std::mt19937_64 random(2);
  for (int i = 0; i < 20'000 && !HasFailure(); ++i) {
    const std::string start = RandomStart(random);
    const char letter = "fFeEgGaA"[random() % 8];
    const uint64_t bits = random();
    double value = i % 3 == 0   ? kEdges[bits % kEdges.size()]
                   : i % 3 == 1 ? std::bit_cast<double>(bits)
                                : static_cast<double>(bits % 20'000) / 16;
    if (i % 2 == 0) value = -value;
    // Where rounding carries into a new digit, glibc's %#g drops zeros that C says to keep.
    if ((letter | 0x20) == 'g' && start.find('#') != std::string::npos && std::isfinite(value) &&
        fmt::format("{:e}", std::abs(value)).starts_with('9')) {
      continue;
    }
    ExpectAsInC(start, "", letter, kF64, value);
    ExpectAsInC(start, "", letter, kF32, std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
}

TEST(Printf, TheTypeDecidesTheSize) {
  EXPECT_EQ(Print("%u %hhx", {kU64, kU32}, {0, 1, 0x1234}), "4294967296 1234");
  EXPECT_EQ(Print("%ul", {kU64}, {0, 1}), "100000000");
  EXPECT_EQ(Print("%ulines", {kU32}, {3}), "3lines");
  EXPECT_EQ(Print("%lul", {kU64}, {16, 0}), "16l");
  EXPECT_EQ(Print("%p %3c%%", {{ScalarKind::kPointer, 64}, kU32}, {0xAB, 1, 'z'}), "0x1000000ab   z%");
  EXPECT_EQ(Print("%04v2x", {kU32x2}, {10, 11}), "000a, 000b");
  EXPECT_EQ(Print("%v2.1f", {{ScalarKind::kFloat, 16, 2}}, {kOneAndAHalf, 0}), "1.5, 0.0");
  EXPECT_EQ(Print("%#g", {kF32}, {std::bit_cast<uint32_t>(999999.5F)}), "1.00000e+06");
}

TEST(Printf, BadFormatsStillPrintTrueValues) {
  EXPECT_EQ(Print("%d %f", {kF32, kI32}, {kOneAndAHalf, 0xFFFFFFF9}), "1.5 -7 (!)");
  EXPECT_EQ(Print("%u", {kU32x2}, {1, 2}), "1, 2 (!)");
  EXPECT_EQ(Print("%u and %u", {kU32}, {1}), "1 and %u (!)");
  EXPECT_EQ(Print("done\n", {kU32, kU32}, {7, 8}), "done 7 8\n (!)");
  EXPECT_EQ(Print("%s %n %*d %.*u", {kU32, kU32, kU32, kU32}, {1, 2, 3, 4}), "1 2 3 4 (!)");
  EXPECT_EQ(Print("%99999999999999999999d", {kU32}, {7}), std::string(255, ' ') + "7 (!)");
  EXPECT_EQ(Print("50%!", {}, {}), "50%! (!)");
  EXPECT_EQ(Print("50%", {}, {}), "50%");
  EXPECT_EQ(Print("%f %u", {{ScalarKind::kOpaque}, kU32}, {7}), "? 7 (!)");
}

TEST(Printf, NamesArguments) {
  const std::vector<std::pair<std::string, std::string>> names{
      {"weight=%u", "weight"}, {"the weight: %u", "weight"},
      {"mask = 0x%x", "mask"}, {"a.b[2]=(%u)", "a.b[2]"},
      {"[x=%u]", "x"},         {"weight %u", ""},
      {"12=%u", ""},           {"=%u", ""}};
  for (const auto& [text, name] : names) EXPECT_EQ(PrintfFormat(text, {&kU32, 1}).arguments()[0].name, name);
}

TEST(Level, ComesFromTheStartOfAMessage) {
  EXPECT_EQ(LevelOfMessage("ERROR: x"), Level::kError);
  EXPECT_EQ(LevelOfMessage("\n[Warning] x"), Level::kWarn);
  EXPECT_EQ(LevelOfMessage("[trace]"), Level::kTrace);
  EXPECT_EQ(LevelOfMessage("\n[Rust panicked]\n oops"), Level::kFatal);
  for (const char* message : {"", "error", "errors: 3", "no error: x", "[error: x", "error=%f: x"}) {
    EXPECT_EQ(LevelOfMessage(message), Level::kInfo) << message;
  }
}

TEST(Level, OnlyALevelLeadsIn) {
  EXPECT_EQ(LeadIn("error: assertion failed: >>"), "error: assertion failed: ");
  EXPECT_EQ(LeadIn("shift >>"), std::nullopt);
  EXPECT_EQ(LeadIn("warn: >> 2"), std::nullopt);
}

TEST(Level, APanicNamesItsPlace) {
  EXPECT_EQ(PanicLocation("\n[Rust panicked at src/lib.rs:10:5]\n index: [%u]\n   in main()\n"),
            (SourceLine{"src/lib.rs", 10}));
  EXPECT_EQ(PanicLocation(R"([Rust panicked at C:\a[1]\b.rs:3:4])"), (SourceLine{R"(C:\a[1]\b.rs)", 3}));
  for (const char* message :
       {"[Rust panicked]", "[Rust panicked at ]", "[Rust panicked at a:b:c]", "a.rs:1:2]"}) {
    EXPECT_EQ(PanicLocation(message), std::nullopt) << message;
  }
}

}  // namespace
}  // namespace shaderlog
