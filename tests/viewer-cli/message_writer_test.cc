#include "viewer-cli/render/message_writer.h"

#include <gtest/gtest.h>

#include <bit>
#include <limits>
#include <random>

#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

// Random bits, and the numbers at which rounding and digit counts turn.
std::vector<uint32_t> TrickyWords() {
  std::vector<uint32_t> words{0, 1, 15, 16, 0x7F800000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF};
  for (const float number : {0.9999999F, 9.9999995F, -1e-9F, 3.9999e9F, 4e9F, 4.3e9F}) {
    words.push_back(std::bit_cast<uint32_t>(number));
  }
  for (uint64_t power = 10; power <= 1'000'000'000; power *= 10) {
    for (const uint64_t number : {power - 1, power, -power}) words.push_back(static_cast<uint32_t>(number));
  }
  for (int ties = -1100; ties < 1100; ++ties)
    words.push_back(std::bit_cast<uint32_t>(static_cast<float>(ties) / 1024));
  std::mt19937 random(1);
  for (int i = 0; i < 3000; ++i)
    words.push_back(static_cast<uint32_t>(random() >> (i % 2 == 0 ? 0 : i % 32)));
  return words;
}

void ExpectSameMessage(const PrintfFormat& format, std::span<const uint32_t> words) {
  std::string expected, scratch;
  format.AppendMessage(expected, words);
  const MessageWriter writer(format);
  ASSERT_EQ(writer.Write(words, scratch), expected) << format.text();
  const std::string_view line(expected.data(), expected.size() - (expected.ends_with('\n') ? 1 : 0));
  ASSERT_TRUE(!writer.is_plain() || IsPlain(line)) << format.text();
  ASSERT_GE(scratch.size(), expected.size()) << "it wrote past its buffer for " << format.text();
}

TEST(MessageWriter, AgreesWithTheFormatOnEveryKindOfConversion) {
  const std::vector<uint32_t> words = TrickyWords();
  for (const char* text :
       {"%u",      "a=%d, b", "%i",
        "%x",      "%04x",    "%08x",
        "%012x",   "%8x",     "%#x",
        "%X",      "%5u",     "%+d",
        "%c",      "%f",      "%.0f",
        "%.1f",    "%.2f",    "%.8f",
        "%.9f",    "%.10f",   "%8.3f",
        "%e",      "%s",      "surplus\n",
        "tab\t%u", "%u\n\n",  "a text that is too long for one short copy %u, and another that is as long"}) {
    for (const ArgumentType type : {ArgumentType{ScalarKind::kUnsigned, 32, 2},
                                    {ScalarKind::kSigned, 8},
                                    {ScalarKind::kFloat, 32, 2},
                                    {ScalarKind::kFloat, 64},
                                    {ScalarKind::kOpaque}}) {
      const PrintfFormat format(text, {&type, 1});
      for (size_t i = 0; i + 2 <= words.size(); i += 2) {
        ASSERT_NO_FATAL_FAILURE(ExpectSameMessage(format, std::span(words).subspan(i, 2)));
      }
    }
  }
}

TEST(MessageWriter, HasRoomForTheLongestValue) {
  const ArgumentType type{ScalarKind::kFloat, 64};
  const auto words = std::bit_cast<std::array<uint32_t, 2>>(std::numeric_limits<double>::lowest());
  ExpectSameMessage(PrintfFormat("%256.256f", {&type, 1}), words);
}

}  // namespace
}  // namespace shaderlog::cli
