// Finds the loads, stores and atomics that an entry point performs on buffers. It ignores qualifiers such as
// `readonly`, and goes by the instructions.
#pragma once

#include <cstdint>
#include <limits>
#include <set>
#include <vector>

#include "lib/record/footprint.h"
#include "lib/record/level.h"
#include "lib/spirv/entry_point.h"

namespace shaderlog::spirv {

struct BufferAccess {
  static constexpr uint64_t kNoEnd = std::numeric_limits<uint64_t>::max();

  DescriptorNumber descriptor;
  bool is_uniform = false;
  BufferUse use = BufferUse::kRead;
  // The access stays within these bytes of the binding. A computed index may reach its whole array.
  uint64_t begin = 0;
  uint64_t end = kNoEnd;
  SourceLine source;  // The line of the first instruction that makes this access.
};

struct BufferAccesses {
  // A descriptor has at most this many ranges for each use. The last one grows to cover any more.
  static constexpr size_t kMaxRanges = 8;

  std::vector<BufferAccess> accesses;  // By descriptor, then use.
  std::set<Unchecked> unchecked;
};

BufferAccesses BufferAccessesOf(const Module& module, EntryPoint entry);

// Returns whether a variable is a storage buffer, or an array of them.
bool IsStorageBuffer(const Module& module, Instruction variable);

}  // namespace shaderlog::spirv
