// Finds where the scalars of each type lie in the buffers that an entry point may write.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "lib/printf/argument.h"
#include "lib/spirv/entry_point.h"

namespace shaderlog::spirv {

// Scalars of one type at regular distances, such as one member of each struct in an array. Offsets and
// strides are in bytes.
struct StridedScalars {
  static constexpr size_t kMaxAxes = 3;
  static constexpr uint32_t kUnbounded = std::numeric_limits<uint32_t>::max();

  struct Axis {
    uint32_t count = 0;
    uint32_t stride = 0;

    bool operator==(const Axis&) const = default;
  };

  ArgumentType type;
  uint64_t offset = 0;
  std::vector<Axis> axes;  // At least one, innermost first. Only the last may be kUnbounded.

  bool operator==(const StridedScalars&) const = default;

  // Returns how many scalars there are in the steps of the last axis that fit in a range of `size` bytes.
  uint32_t CountWithin(uint32_t size) const;
};

struct TypedBuffer {
  static constexpr size_t kMaxParts = 64;

  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t descriptors = 1;  // The length of an array of buffers, or kUnbounded.
  // Padding and pointers are in none. Floats that aren't IEEE 754's count as unsigned integers.
  std::vector<StridedScalars> parts;
  bool is_typed =
      true;  // False if the layout is unknown or too intricate. All of it is then one part of u32.
};

struct WrittenValues {
  // One for each binding. If variables alias, the first that has a type of scalar says where those lie.
  std::vector<TypedBuffer> buffers;
  bool writes_texels = false;  // Of a storage image or a texel buffer.
  bool writes_by_address = false;
};

WrittenValues WrittenValuesOf(const Module& module, EntryPoint entry);

}  // namespace shaderlog::spirv
