#include "viewer-cli/render/json.h"

#include <gtest/gtest.h>

#include <bit>
#include <limits>
#include <nlohmann/json.hpp>
#include <random>

#include "viewer-cli/render/cursor.h"

namespace shaderlog::cli {
namespace {

using namespace std::string_literals;

std::string Json(std::string_view text) {
  std::string out;
  AppendJson(out, text);
  return out;
}

std::string Arguments(const std::vector<ArgumentType>& types, const std::vector<uint32_t>& words) {
  std::string out;
  AppendJsonArguments(out, PrintfFormat("", types), words);
  return out;
}

uint32_t Bits(float value) { return std::bit_cast<uint32_t>(value); }

TEST(Json, EscapesWhatATerminalWouldObey) {
  EXPECT_EQ(Json("a\"b\\c\n\t\r"), R"("a\"b\\c\n\t\r")");
  EXPECT_EQ(Json("\x1b[2J\0\x7f"s), R"("\u001b[2J\u0000\u007f")");
  EXPECT_EQ(Json("\xc2\x9b \xe2\x80\xa8"), R"("\u009b \u2028")");
}

TEST(Json, KeepsUtf8AndReplacesWhatIsNot) {
  EXPECT_EQ(Json("größe 🎲"), "\"größe 🎲\"");
  EXPECT_EQ(Json("a\xff-\xe2\x82"), "\"a\uFFFD-\uFFFD\uFFFD\"");
}

TEST(Json, AnyBytesGiveValidJsonThatIsExactForAscii) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string text(random() % 40, '\0');
    const bool ascii = round % 2 == 0;
    for (char& byte : text) byte = static_cast<char>(random() % (ascii ? 128 : 256));
    const auto parsed = nlohmann::json::parse(Json(text)).get<std::string>();
    ASSERT_TRUE(!ascii || parsed == text) << Json(text);
  }
}

// Encodes a code point as RFC 3629 says.
std::string Utf8Of(uint32_t code) {
  const int followers = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<uint32_t, 4> kLeads{0x00, 0xC0, 0xE0, 0xF0};
  std::string bytes(1, static_cast<char>(kLeads[followers] | code >> 6 * followers));
  for (int i = followers - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  return bytes;
}

TEST(Json, CharactersOfEveryLengthComeBackExactly) {
  std::string text;
  // Every character that gets an escape is below U+2100.
  for (uint32_t code = 0; code <= 0x10FFFF; code += code < 0x2100 ? 1 : 101) {
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (!is_surrogate) text += Utf8Of(code);
  }
  EXPECT_TRUE(nlohmann::json::parse(Json(text)).get<std::string>() == text);
}

TEST(Json, FloatsStayFloatsAndTheOddOnesAreStrings) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  EXPECT_EQ(Arguments({{ScalarKind::kFloat, 32, 4}}, {Bits(0.1F), Bits(2), Bits(-0.0F), Bits(1e20F)}),
            "[[0.1,2.0,-0.0,1e+20]]");
  EXPECT_EQ(Arguments({{ScalarKind::kFloat, 32, 3}}, {0xFFC00000, Bits(kInfinity), Bits(-kInfinity)}),
            R"([["nan","inf","-inf"]])");
}

TEST(Json, OtherArgumentsAreExact) {
  EXPECT_EQ(Arguments({{ScalarKind::kUnsigned, 64}, {ScalarKind::kSigned, 64}}, {~0U, ~0U, 0, 1U << 31}),
            "[18446744073709551615,-9223372036854775808]");
  EXPECT_EQ(Arguments({{ScalarKind::kBool, 32, 2}, {ScalarKind::kOpaque}}, {1, 0}), "[[true,false],null]");
  EXPECT_EQ(Arguments({}, {}), "[]");
}

TEST(Json, ObjectsLeaveOutWhatDoesNotApply) {
  JsonObject object;
  object.Add("absent", std::optional<uint64_t>()).Add("zero", std::optional<uint64_t>(0));
  object.AddUnlessEmpty("name", ""s).Add("words", std::vector{"a"s, "b"s}).Add("yes", true);
  EXPECT_EQ(object.Finish().text, R"({"zero":0,"words":["a","b"],"yes":true})");
}

TEST(Cursor, ReadsBackOnlyWhatWasWritten) {
  const Cursor cursor = Cursor::Parse(Cursor::Prefix(0xABC) + "5000000000");
  EXPECT_EQ(cursor.store, 0xABC);
  EXPECT_EQ(cursor.position, 5000000000);
  for (const char* bad : {"", "-", "7", "abc-1", "0000000000000abc-", "0000000000000abc-1x",
                          "0000000000000abc+1", "0000000000000abc-99999999999999999999"}) {
    EXPECT_THROW(Cursor::Parse(bad), UsageError) << bad;
  }
}

}  // namespace
}  // namespace shaderlog::cli
