#include "lib/packet/address_index.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <random>

namespace shaderlog {
namespace {

// The search that a shader makes.
bool IndexHolds(const std::vector<Quad>& index, uint64_t address) {
  Quad quad = index.at(kAddressRootQuad);
  for (uint32_t level = 0; level < kAddressLevels; ++level) {
    const auto node = std::bit_cast<AddressNode>(quad);
    const uint64_t last = node.last_and_shift >> AddressNode::kShiftBits;
    const uint64_t cell = (address - node.base) >> node.last_and_shift % (1U << AddressNode::kShiftBits);
    quad = index.at(node.first_child + (address < node.base ? 0 : cell < last ? cell + 1 : last));
  }
  const auto leaf = std::bit_cast<AddressRange>(quad);
  return leaf.begin <= address && address < leaf.end;
}

// As an allocator leaves them: sizes from 4 bytes to 64 MiB, aligned to 256 bytes, in a few distant heaps.
std::vector<AddressRange> AllocateBuffers(std::mt19937_64& random, size_t count) {
  std::array<uint64_t, 3> heaps{0x1'0000, 0x7F00'0000'0000, 0xFFFF'8000'0000'0000};
  std::vector<AddressRange> buffers;
  while (buffers.size() < count) {
    uint64_t& next = heaps[random() % heaps.size()];
    const uint64_t most = uint64_t{1} << random() % 25;
    buffers.push_back({next, next + 4 * (1 + random() % most)});
    next = (buffers.back().end + 256) / 256 * 256;
  }
  return buffers;
}

TEST(AddressIndex, HoldsEveryBufferAndFewOfTheGaps) {
  std::mt19937_64 random(18);
  for (const size_t count : {1, 2, 3, 10, 100, 1000, 10000}) {
    const std::vector<AddressRange> buffers = AllocateBuffers(random, count);
    const std::vector<Quad> index = MakeAddressIndex(buffers);
    size_t missed = 0;
    for (const auto [begin, end] : buffers) {
      for (const uint64_t address : {begin, begin + random() % (end - begin), end - 1})
        ASSERT_TRUE(IndexHolds(index, address)) << count << " buffers, at " << address;
      missed += IndexHolds(index, end) ? 1 : 0;
    }
    EXPECT_LE(missed, count / 100) << count;
    EXPECT_LE(index.size(), 32 * count) << count;
    EXPECT_FALSE(IndexHolds(index, 0) || IndexHolds(index, ~uint64_t{0}));
  }
}

TEST(AddressIndex, JoinsBuffersThatAliasEachOther) {
  const std::vector<Quad> index = MakeAddressIndex({{300, 310}, {100, 200}, {120, 130}, {190, 250}});
  for (uint64_t address = 0; address < 400; ++address) {
    EXPECT_EQ(IndexHolds(index, address),
              (address >= 100 && address < 250) || (address >= 300 && address < 310))
        << address;
  }
}

TEST(AddressIndex, WithNoBuffersHoldsNothing) {
  for (const uint64_t address : {uint64_t{0}, uint64_t{1} << 40, ~uint64_t{0}})
    EXPECT_FALSE(IndexHolds(MakeAddressIndex({}), address));
}

}  // namespace
}  // namespace shaderlog
