// The loads, stores and atomics that an entry point has on buffers, whatever their qualifiers promise.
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
  // The bytes of the binding that it stays within. A computed index may reach all of its array.
  uint64_t begin = 0;
  uint64_t end = kNoEnd;
  SourceLine source;  // Of the first instruction that it stands for.
};

struct BufferAccesses {
  // Past this many with one descriptor and use, the last grows to cover the rest.
  static constexpr size_t kMaxRanges = 8;

  std::vector<BufferAccess> accesses;  // By descriptor, then use.
  std::set<Unchecked> unchecked;
};

BufferAccesses BufferAccessesOf(const Module& module, EntryPoint entry);

// For an OpVariable, which may be an array of descriptors.
bool IsStorageBuffer(const Module& module, Instruction variable);
// Whether it is an atomic that both reads and writes.
bool IsAtomicUpdate(spv::Op op);

}  // namespace shaderlog::spirv
