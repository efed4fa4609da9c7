#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace shaderlog::agent {

// Part of an allocation, so that buffers which alias each other meet, or part of an image.
struct MemoryRange {
  struct Axis {
    // Returns `count` of its places from the `first` on, as far as it has them, and at least one.
    Axis Part(uint32_t first, uint32_t count) const {
      const uint32_t start = begin + std::min(first, end - begin - 1);
      return {start, start + std::clamp(count, 1U, end - start)};
    }

    uint32_t begin = 0;
    uint32_t end = 1;
  };

  bool Overlaps(const MemoryRange& other) const {
    const auto axes_meet = [](Axis one, Axis two) { return one.begin < two.end && two.begin < one.end; };
    const auto masks_meet = [](uint32_t one, uint32_t two) { return (one & two) != 0; };
    return memory == other.memory && begin < other.end && other.begin < end &&
           std::ranges::equal(box, other.box, axes_meet) &&
           std::ranges::equal(masks, other.masks, masks_meet);
  }
  bool Covers(const MemoryRange& other) const {
    const auto axis_covers = [](Axis one, Axis two) { return one.begin <= two.begin && two.end <= one.end; };
    const auto mask_covers = [](uint32_t one, uint32_t two) { return (one & two) == two; };
    return memory == other.memory && begin <= other.begin && other.end <= end &&
           std::ranges::equal(box, other.box, axis_covers) &&
           std::ranges::equal(masks, other.masks, mask_covers);
  }

  uint64_t memory = 0;
  // A buffer's bytes, or an image's mip levels.
  uint64_t begin = 0;
  uint64_t end = 0;
  // An image's x, y, and layers or z.
  std::array<Axis, 3> box{};
  // The residues of a buffer's words in its memory, as in lib/packet/touch_table.h, or an image's aspects.
  std::array<uint32_t, 2> masks{~0U, ~0U};
};

}  // namespace shaderlog::agent
