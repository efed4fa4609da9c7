#pragma once

#include <cstdint>
#include <map>

#include "lib/record/footprint.h"

namespace shaderlog {

// Where the storage buffers of one dispatch lie, so that the race check knows which of them overlap.
struct BufferPlaces {
  // The space of a buffer that has a device address. Any other buffer has a space of its own.
  static constexpr uint64_t kAddressSpace = 0;

  struct Place {
    uint64_t space = kAddressSpace;
    uint64_t first = 0;
    uint64_t size = 0;

    bool Overlaps(const Place& other) const {
      return space == other.space && first < other.first + other.size && other.first < first + size;
    }
  };

  std::map<DescriptorNumber, Place> descriptors;
  // Whether the shader may write a buffer that it also reads by another binding, or by address.
  bool inputs_overlap = false;
};

}  // namespace shaderlog
