// What the host tells shaders for `--check bounds`, since no instruction would. A command's Slot leads to a
// BoundsTable. Each struct is one quad, which a shader reads with one load.
#pragma once

#include <cstdint>

namespace shaderlog {

// A count or a range that passes every test.
constexpr uint32_t kUnknownBound = ~0U;

// It is followed by `sets` of BoundSetEntry, by set number.
struct alignas(16) BoundsTable {
  uint64_t address_index = 0;  // See address_index.h.
  uint32_t sets = 0;
};

// It leads to `modulus` of BindingEntry, or none if the set is unknown. A binding is at its number modulo
// that.
struct alignas(16) BoundSetEntry {
  uint64_t address = 0;
  uint32_t modulus = 0;
};

struct alignas(16) BindingEntry {
  uint32_t binding = ~0U;
  uint32_t descriptors = kUnknownBound;
  // The ranges of its first uniform buffers, in bytes. A null descriptor has 0.
  uint32_t first_range = 0;  // In words from the set's address.
  uint32_t ranges = 0;
};

}  // namespace shaderlog
