#include <gmock/gmock.h>

#include <bit>
#include <random>

#include "lib/debug_buffer/text_decoder.h"
#include "tests/lib/buffer_model.h"

namespace shaderlog {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::ThrowsMessage;
using Words = std::vector<uint32_t>;

// Decodes successive snapshots of one buffer.
struct Watched {
  explicit Watched(std::string_view text, Grid grid = {}) : layout(BufferLayout::Parse(text)), out(grid) {}

  std::vector<std::string> Read(std::string_view bytes, std::optional<uint32_t> count) {
    loss = decoder.Decode(layout, {bytes, count}, out.batcher);
    return out.Take();
  }
  std::vector<std::string> Read(const Words& words) { return Read(AsBytes(words), std::nullopt); }
  std::vector<std::string> ReadText(std::string_view text) { return Read(text, text.size()); }

  BufferLayout layout;
  MessageRecorder out;
  BufferDecoder decoder;
  BufferLoss loss;
};

TEST(BufferLayout, SaysWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "use append:FORMAT"},
      {"ring:%u", "use append:FORMAT"},
      {"append", "needs a format"},
      {"append:%s", "'%s' is no kind of number"},
      {"append:%v17f", "1 to 16 components"},
      {"append:%u 50%!", "'%!' starts no conversion"},
      {"append:%*d", "uses '*'"},
      {"slots:plain", "needs a conversion"},
      {"text:0", "1 to 19 digits"},
      {"text:x", "'x'"},
      {"slots:" + Join(std::vector<std::string>(8, "%v16lf"), ""),
       "256 words of values, over the limit of 240"},
      {"slots:%u" + std::string(kMaxTextBytes, ' '), "over the limit of 8192"}};
  for (const auto& example : cases) {
    EXPECT_THAT([&] { BufferLayout::Parse(example.first); },
                ThrowsMessage<UsageError>(HasSubstr(example.second)));
  }
}

TEST(Append, TakesItsTypesFromTheFormat) {
  Watched buffer("append:%d%% %.1v2f %lx %lf");
  EXPECT_THAT(buffer.Read({8, 5, ~0U, std::bit_cast<uint32_t>(0.5F), 0, 2, 1, 0, 0x3FF80000}),
              ElementsAre("5: -1% 0.5, 0.0 100000002 1.500000"));
}

TEST(Append, GivesWorkgroupsOnlyToThreadsInTheGrid) {
  Watched buffer("append:here", {{2, 1, 1}, {4, 1, 1}});
  EXPECT_THAT(buffer.Read({3, 7, 8, 0}), ElementsAre("7@1: here", "8: here", "0@0: here"));
}

TEST(Append, NoticesAReset) {
  Watched buffer("append:%u");
  EXPECT_THAT(buffer.Read({4, 1, 10, 2, 20}), ElementsAre("1: 10", "2: 20"));
  EXPECT_THAT(buffer.Read({4, 1, 10, 2, 20}), IsEmpty());
  EXPECT_THAT(buffer.Read({2, 1, 10, 2, 20}), ElementsAre("1: 10"));
  EXPECT_THAT(buffer.Read({4, 1, 11, 2, 20}), ElementsAre("1: 11", "2: 20"));

  const Words same{4, 1, 11, 2, 20};
  buffer.decoder.CatchUp(buffer.layout, {AsBytes(same)}, 0, buffer.out.batcher);
  EXPECT_THAT(buffer.Read(same), ElementsAre("1: 11", "2: 20"));
}

TEST(Append, ReportsOrCountsEveryEntryOnce) {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    Watched buffer("append:%u");
    Words words(1 + random() % 30);
    uint32_t serial = 0;
    for (int step = 0; step < 12; ++step) {
      // A buffer with no room for an entry has no contents to tell a reset by.
      if (words.size() > 2 && random() % 3 == 0) words[0] = 0;
      std::vector<std::string> written;
      uint64_t dropped = 0;
      for (uint32_t entries = random() % 8; entries != 0; --entries) {
        const uint32_t at = 1 + words[0];
        words[0] += 2;
        if (at + 2 > words.size()) {
          ++dropped;
          continue;
        }
        ++serial;
        words[at] = serial;
        words[at + 1] = serial;
        written.push_back(fmt::format("{0}: {0}", serial));
      }
      ASSERT_EQ(buffer.Read(words), written);
      ASSERT_EQ(buffer.loss.entries, dropped);
    }
  }
}

TEST(Append, RefusesAShortBufferOrAGarbageCountAndCarriesOn) {
  Watched buffer("append:%u %u");
  Words words(100);
  EXPECT_THAT([&] { buffer.Read("abc", std::nullopt); }, ThrowsMessage<Error>(HasSubstr("3 bytes, too few")));
  words[0] = 0xDEADBEEF;
  EXPECT_THAT([&] { buffer.Read(words); }, ThrowsMessage<Error>(HasSubstr("no whole number of entries")));
  words[0] = 0xFFFFFFFF;
  EXPECT_THAT([&] { buffer.Read(words); }, ThrowsMessage<Error>(HasSubstr("far from full")));
  EXPECT_THAT(buffer.Read({3, 1, 2, 3}), ElementsAre("1: 2 3"));
}

TEST(Text, MakesARecordOfEachLine) {
  using namespace std::string_view_literals;
  EXPECT_THAT(
      Watched("text").ReadText("12 a=1\r\n\nno thread\n\0\0"
                               "34x\n5  two spaces\n18446744073709551616 big\n7 open"sv),
      ElementsAre("12: a=1", "no thread", "34x", "5:  two spaces", "18446744073709551616 big", "7: open"));
}

TEST(Text, StartsARecordAtEachThreadIndex) {
  EXPECT_THAT(Watched("text:3").ReadText("head001a=12002 b=7003004c"),
              ElementsAre("head", "1: a=12", "2: b=7003", "4: c"));
}

TEST(Text, GivesTheSameRecordsWhereverItsPiecesEnd) {
  std::mt19937 random(7);
  for (const size_t digits : {0, 3}) {
    // With thread indexes, it is one line that is longer than the decoder holds.
    std::string text;
    std::vector<std::string> expected;
    while (text.size() < 2 * TextDecoder::kMaxHeldBytes + 1000) {
      const std::string message =
          fmt::format("{}={}", std::string(1 + random() % 200, 'x'), random() % 10000);
      const size_t thread = 100 + random() % 900;
      const size_t end = digits == 0 ? message.size() : message.find('=') + 3;
      text += fmt::format("{} {}{}", thread, message.substr(0, end), digits == 0 ? "\r\n" : "");
      expected.push_back(fmt::format("{}: {}", thread, message.substr(0, end)));
    }
    // The first piece ends at each place in and around a thread index.
    const size_t index = text.find(' ', TextDecoder::kMaxHeldBytes + 10) - 3;
    for (size_t first = index - 3; first < index + 5; ++first) {
      MessageRecorder out;
      TextDecoder decoder(digits, out.batcher);
      for (size_t at = 0, size = first; at < text.size(); at += size, size = random() % 9000)
        decoder.Add(std::string_view(text).substr(at, size));
      decoder.Finish();
      ASSERT_EQ(out.Take(), expected);
    }
  }
}

TEST(Text, AnEndlessRecordGoesOutInPartsThatKeepItsThreadAndLevel) {
  MessageRecorder out;
  TextDecoder decoder(0, out.batcher);
  std::string message = "warn: ";
  while (message.size() < 3 * TextDecoder::kMaxHeldBytes) message += "caf\xC3\xA9 ";
  decoder.Add("7 " + message);
  std::vector<std::string> parts = out.Take();
  EXPECT_FALSE(parts.empty());
  decoder.Add("\n8 warn: next\n");
  std::ranges::move(out.Take(), std::back_inserter(parts));
  EXPECT_EQ(parts.back(), "8: warn: next");
  parts.pop_back();
  for (std::string& part : parts) {
    ASSERT_TRUE(part.starts_with("7: "));
    part.erase(0, 3);
  }
  EXPECT_EQ(Join(parts, ""), message);
  for (const auto& site : out.definitions().sites()) EXPECT_EQ(site->level, Level::kWarn);
}

TEST(Text, CountsLossInBytes) {
  Watched buffer("text");
  EXPECT_THAT(buffer.Read(std::string_view("1 a\n2 b\n\0\0", 10), 16), ElementsAre("1: a", "2: b"));
  EXPECT_EQ(buffer.loss.text_bytes, 8);
  EXPECT_THAT(buffer.Read(std::string_view("1 a\n2 b\n\0\0", 10), 20), IsEmpty());
  EXPECT_EQ(buffer.loss.text_bytes, 4);
}

TEST(Text, HasLevelsAndNamedNumbers) {
  Watched buffer("text");
  buffer.ReadText("1 warn: x2=-3 y=1.5 mask=0x0F\n2 warn: x2=4 y=2.25 mask=0x0A");
  ASSERT_EQ(buffer.out.definitions().sites().size(), 1);
  const Site& site = *buffer.out.definitions().sites()[0];
  EXPECT_EQ(site.level, Level::kWarn);
  EXPECT_EQ(site.format.text(), "warn: x2=%ld y=%.15g mask=0x%02lX");
}

TEST(Text, ComesBackByteForByte) {
  constexpr std::string_view kAlphabet = "0000123456789....--xXaFl% e\xC3\xA9";
  std::mt19937 random(7);
  MessageRecorder out;
  // Enough to run out of patterns.
  while (out.definitions().sites().size() < MessageBatcher::kMaxPatterns + 30) {
    std::string text(random() % 500 == 0 ? 5000 : random() % 40, ' ');
    for (char& c : text) c = kAlphabet[random() % (random() % 2 == 0 ? 13 : kAlphabet.size())];
    out.batcher.AddText(Level::kInfo, std::nullopt, text);
    ASSERT_EQ(Join(out.Take(), ""), text);
  }
}

TEST(Slots, ReportsEverySnapshotButForZeros) {
  Watched buffer("slots:%u,%u");
  for (int time = 0; time < 2; ++time) {
    EXPECT_THAT(buffer.Read({0, 1, 0, 0, 2, 3, 4}), ElementsAre("0: 0,1", "2: 2,3"));
  }
  EXPECT_THAT([&] { buffer.Read({1}); }, ThrowsMessage<Error>(HasSubstr("4 bytes, and one element takes 8")));
}

TEST(Slots, WidensNarrowValues) {
  using enum ScalarKind;
  Watched buffer("slots");
  const std::array<ArgumentType, 3> types{{{kSigned, 8}, {kUnsigned, 8}, {kFloat, 16, 3}}};
  buffer.layout.element = {PrintfFormat("%d %u %v3g", types), {0, 1, 2, 4, 6}, 8};
  EXPECT_THAT(buffer.Read({0xBE00FFFE, 0x7C000001}), ElementsAre("0: -2 255 -1.5, 5.96046e-08, inf"));
}

}  // namespace
}  // namespace shaderlog
