#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "lib/record/definitions.h"

namespace shaderlog::agent {

// What the check for races follows in one shader.
struct RacedMemory {
  struct Buffer {
    bool is_array = false;  // Of descriptors.
    bool is_input = false;  // The shader only reads it.
  };

  // Adds the events among `sites` to what is `known`, which may be null.
  RacedMemory(const RacedMemory* known, std::span<const Site> sites);

  bool has_buffers() const { return !bindings.empty() || by_address; }

  bool has_workgroup_events = false;                         // Barriers, or accesses to workgroup memory.
  std::map<std::pair<uint32_t, uint32_t>, Buffer> bindings;  // By set and binding.
  std::optional<Buffer> by_address;
};

}  // namespace shaderlog::agent
