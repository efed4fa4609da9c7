#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "daemon/store/block.h"
#include "daemon/store/column_codec.h"
#include "daemon/store/entry.h"
#include "tests/daemon/samples.h"

namespace shaderlog::daemon {
namespace {

template <typename T>
std::string Encode(const std::vector<T>& values) {
  std::string bytes;
  ByteWriter out(bytes);
  WriteColumn<T>(values, out);
  return bytes;
}

template <typename T>
void CheckRandomColumns() {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    const uint64_t noise = round % 5 == 0 ? 0 : random() >> random() % 64 << random() % 64;
    const uint64_t step = random() >> random() % 64;
    std::vector<T> values(1 + random() % 200);
    uint64_t value = random();
    for (T& place : values) {
      value += step;
      place = static_cast<T>(value ^ (random() & noise));
    }

    const std::string bytes = Encode(values);
    ByteReader in(bytes);
    ASSERT_EQ(ReadColumn<T>(in, static_cast<uint32_t>(values.size())), values);
    ASSERT_TRUE(in.rest().empty());
  }
}

PlacedBatch Decode(std::string_view bytes, uint64_t base) {
  BlockDecoder decoder(bytes, base);
  decoder.ReadPositions();
  decoder.ReadValues();
  return decoder.records();
}

TEST(Column, ReadsBackAtEveryWidth) {
  CheckRandomColumns<uint16_t>();
  CheckRandomColumns<uint32_t>();
  CheckRandomColumns<uint64_t>();
}

TEST(Column, StoresACounterInAFewBytes) { EXPECT_LT(Encode(PositionsAfter(1ULL << 40, 8192)).size(), 10); }

TEST(Column, PacksNoiseThatRepeatsOrHasGaps) {
  std::mt19937 random(3);
  std::vector<uint32_t> repeating(8192), paired(8192), half_constant(8192);
  for (size_t i = 0; i < 8192; ++i) {
    const auto noise = static_cast<uint32_t>(random());
    repeating[i] = i < 1000 ? noise : repeating[i - 1000];
    paired[i] = i % 2 == 0 ? noise : paired[i - 1];
    half_constant[i] = i < 4096 ? 7 : noise;
  }
  EXPECT_LT(Encode(repeating).size(), 4 * 1100);
  EXPECT_LT(Encode(paired).size(), 3 * 8192);
  EXPECT_LT(Encode(half_constant).size(), 3 * 8192);
}

TEST(Column, ACounterIsWrittenAsItsValuesAre) {
  for (const uint32_t count : {1, 2, 8192}) {
    std::string bytes;
    ByteWriter out(bytes);
    WriteCounter(count, out);
    EXPECT_EQ(bytes, Encode(PositionsAfter(0, count)));
  }
}

TEST(Keys, ReadBackInLongRunsAndShortOnes) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 200; ++round) {
    std::vector<uint64_t> keys;
    for (uint64_t runs = 1 + random() % 20; runs > 0; --runs) {
      uint64_t key = random() % 100 - 50;  // Some wrap around.
      for (uint64_t length = 1 + random() % (1 + round % 40); length > 0; --length) keys.push_back(key++);
    }
    std::string bytes;
    ByteWriter out(bytes);
    WriteKeys(keys, out);
    ByteReader in(bytes);
    ASSERT_EQ(ReadKeys(in, static_cast<uint32_t>(keys.size())), keys);
    ASSERT_TRUE(in.rest().empty());
  }
}

TEST(Packed, RefusesToUnpackBeyondTheLimit) {
  std::string bytes;
  ByteWriter out(bytes);
  WritePacked(std::string(1 << 20, 'x'), out);
  ByteReader in(bytes);
  std::string scratch;
  EXPECT_THAT([&] { ReadPacked(in, 1000, scratch); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("limit of 1000")));
}

TEST(Block, HoldsTheFloodInLittleMoreThanItsNoise) {
  const Batch batch = Flood(3, 8192, 500'000);
  const EncodedBlock block = EncodeRecordBlock(batch, SampleDefinitions());
  EXPECT_LT(block.bytes.size(), 4.1 * 8192);
  const PlacedBatch decoded = Decode(block.bytes, 70);
  EXPECT_EQ(decoded.batch, batch);
  ASSERT_EQ(decoded.positions.size(), 8192);
  for (uint64_t row = 0; row < 8192; ++row) ASSERT_EQ(decoded.positions[row], 71 + row);
}

TEST(Block, ThrowsWhereverItIsCutShort) {
  const EncodedBlock block = EncodeRecordBlock(Flood(0, 100), SampleDefinitions());
  for (size_t size = 0; size < block.bytes.size(); ++size)
    EXPECT_THROW(Decode(block.bytes.substr(0, size), 0), Error);
}

TEST(Bounds, AreTightAroundATileOfATwoDimensionalGrid) {
  const Grid grid{{100, 100, 1}, {8, 8, 1}};
  std::vector<Record> records;
  for (uint64_t y = 16; y < 24; ++y) {
    for (uint64_t x = 40; x < 56; ++x)
      records.push_back({{{}, Stage::kCompute, grid}, x + 800 * y, kBareSite});
  }
  const Bounds bounds = BoundsOf(ToBatch(records), SampleDefinitions());
  EXPECT_EQ(bounds[Field::kGlobalX], (Interval{40, 55}));
  EXPECT_EQ(bounds[Field::kWorkgroupX], (Interval{5, 6}));
  EXPECT_EQ(bounds[Field::kWorkgroupY], (Interval{2, 2}));
  EXPECT_EQ(bounds[Field::kPixelX], kEmptyInterval);
}

class TwoCommits : public testing::Test {
 protected:
  TwoCommits() {
    entries.Add(EntryKind::kRecords, "first");
    first_end = entries.Add(EntryKind::kProgress, "1").end();
    entries.Add(EntryKind::kRecords, "second", 7);
    entries.Add(EntryKind::kProgress, "2");
  }

  EntryWriter entries{0};
  uint64_t first_end = 0;
};

TEST_F(TwoCommits, AnUnfinishedCommitIsDroppedAndIsNoDamage) {
  for (size_t size = first_end; size < entries.end(); ++size) {
    const ParsedFile file = ParseFile({entries.bytes().data(), size});
    EXPECT_EQ(file.size, first_end);
    EXPECT_FALSE(file.damaged);
  }
}

TEST_F(TwoCommits, ReadingGoesOnPastAnyFlippedBit) {
  for (size_t bit = 0; bit < 8 * first_end; ++bit) {
    std::string bytes = entries.bytes();
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
    const ParsedFile file = ParseFile(bytes);
    ASSERT_TRUE(file.damaged);
    ASSERT_EQ(file.commits.back().rbegin()[1].payload, "second");
  }
}

TEST_F(TwoCommits, AnEntryIsValidOnlyAtItsOwnOffset) {
  EXPECT_TRUE(ParseEntry(entries.bytes(), 0));
  EXPECT_FALSE(ParseEntry(entries.bytes(), 1));
}

}  // namespace
}  // namespace shaderlog::daemon
