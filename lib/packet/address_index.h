// An index of the program's buffers by device address, which a shader searches with a few loads and no loop.
//
// It is an array of quads: LateAddresses, the root, and the rest of a tree. The tree has kAddressLevels of
// AddressNode, and then leaves, each an AddressRange. An address is in a buffer if it is in its leaf. Where
// the levels can't tell two buffers apart, their leaf also covers the gap between them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace shaderlog {

constexpr uint32_t kAddressLevels = 5;

struct AddressRange {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// An address below `base` belongs to child 0. The others are cut into cells of 2^shift bytes, which belong to
// the children from 1 on. The last child takes all the rest.
struct AddressNode {
  static constexpr uint32_t kShiftBits = 6;

  uint64_t base = 0;
  uint32_t first_child = 0;     // In quads.
  uint32_t last_and_shift = 0;  // The last child's number << kShiftBits | shift.
};

// The pages from the first to the last buffer that got its address after the index was made. They all count
// as valid. The host widens this while shaders run, so each bound is one word.
struct alignas(16) LateAddresses {
  static constexpr uint32_t kPageBits = 16;

  void Include(AddressRange range);

  uint32_t first_page = ~0U;
  uint32_t last_page = 0;
  uint64_t unused = 0;
};

using Quad = std::array<uint32_t, 4>;
constexpr uint32_t kAddressRootQuad = 1;

// The buffers may overlap, and come in any order.
std::vector<Quad> MakeAddressIndex(std::vector<AddressRange> buffers);

}  // namespace shaderlog
