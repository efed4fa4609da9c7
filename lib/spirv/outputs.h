// Finds the buffers that an entry point writes, and the layouts with which to read them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/spirv/element_layout.h"
#include "lib/spirv/entry_point.h"

namespace shaderlog::spirv {

struct WrittenBuffer {
  uint32_t set = 0;
  uint32_t binding = 0;
  std::optional<ReflectedElement> element;
  std::string problem;  // Why it has no element.
  Id variable = 0;
};

// One axis of the workgroup size.
struct GroupLength {
  uint32_t value = 0;  // 0 where there is none, or it is computed.
  std::optional<uint32_t> specialization_id;
};

struct Outputs {
  std::vector<WrittenBuffer> buffers;  // The storage buffers that it may write.
  bool writes_unbound = false;         // It may write others too, by address, as texels or in a heap.
  std::array<GroupLength, 3> group_size;
};

std::array<GroupLength, 3> GroupSizeOf(const Module& module, EntryPoint entry);
Outputs OutputsOf(const Module& module, EntryPoint entry);

}  // namespace shaderlog::spirv
