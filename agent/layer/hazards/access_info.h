// What a report says about one side of a hazard.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "agent/layer/hazards/buffer_table.h"
#include "lib/record/filter.h"
#include "lib/record/origin.h"
#include "lib/spirv/resource_accesses.h"

namespace shaderlog::agent {

// One submitted command that touches buffers or images.
struct CommandInfo {
  std::string_view kind;  // "dispatch", "copy"
  bool is_transfer = false;
  // How many dispatches, draws and ray traces precede it. This counts within its submit at first, and within
  // the run once the submit is numbered.
  uint64_t place = 0;
  Origin origin;
  std::shared_ptr<const Filter> filter;  // What to capture of it.
};

// One access by such a command.
struct AccessInfo {
  std::shared_ptr<const CommandInfo> command;
  PlacedPart bound;
  // None of these is set unless a shader makes the access.
  std::optional<ShaderId> shader;
  std::shared_ptr<const spirv::ResourceAccess> code;
  DescriptorNumber descriptor;
};

}  // namespace shaderlog::agent
