#include "lib/spirv/fragment_interface.h"

#include <algorithm>
#include <vector>

#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

constexpr uint32_t kComponentsInLocation = 4;
// FragCoord takes one, and the scalar built-ins share another.
constexpr uint32_t kAddedLocations = 2;

// Returns an upper bound on the locations that a type takes, or else some number above `limit`.
uint64_t CountLocations(const Module& module, Id type, uint64_t limit) {
  struct Piece {
    Id type;
    uint64_t count;
  };
  std::vector<Piece> parts{{type, 1}};
  uint64_t locations = 0;
  // A type that takes this many steps is too large, or is malformed and contains itself.
  for (uint64_t steps = 0; !parts.empty(); ++steps) {
    const auto [id, count] = parts.back();
    parts.pop_back();
    if (count > limit || steps > 8 * limit) return limit + 1;
    const Instruction part = module.Definition(id);
    if (part.op() == spv::OpTypeStruct) {
      for (const Id member : part.From(1)) parts.push_back({member, count});
    } else if (part.op() == spv::OpTypeArray) {
      parts.push_back({part[1], count * module.Constant(part[2]).value_or(UINT32_MAX)});
    } else if (part.op() == spv::OpTypeMatrix) {
      parts.push_back({part[1], count * part[2]});
    } else {
      locations += ArgumentTypeOf(module, part).words() > kComponentsInLocation ? 2 * count : count;
    }
  }
  return locations;
}

}  // namespace

bool ReplacesDepth(const Module& module, EntryPoint entry) {
  const auto has_mode = [&](spv::ExecutionMode wanted) {
    return std::ranges::any_of(module.part(Part::kEntryPoints), [&](Instruction mode) {
      return mode.op() == spv::OpExecutionMode && mode[0] == entry.function() && mode[1] == wanted;
    });
  };
  return has_mode(spv::ExecutionModeDepthReplacing) && !has_mode(spv::ExecutionModeDepthUnchanged) &&
         !has_mode(spv::ExecutionModeEarlyFragmentTests);
}

bool HasRoomForBuiltIns(const Module& module, EntryPoint entry, uint32_t max_components) {
  const uint64_t limit = max_components / kComponentsInLocation;
  uint64_t taken = kAddedLocations, end = 0;
  for (const Id variable : entry.interface()) {
    const std::optional<Instruction> definition = module.FindDefinition(variable);
    if (!definition || definition->op() != spv::OpVariable || (*definition)[2] != spv::StorageClassInput)
      continue;
    const uint64_t locations = CountLocations(module, PointeeOf(module, variable)[0], limit);
    taken += locations;
    end = std::max(end, module.Decoration(variable, spv::DecorationLocation).value_or(0) + locations);
  }
  return std::max(taken, end + kAddedLocations) <= limit;
}

}  // namespace shaderlog::spirv
