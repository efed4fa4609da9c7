#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/record/footprint.h"
#include "lib/record/invocation.h"
#include "lib/record/origin.h"

namespace shaderlog {

// The numbers are stored.
enum class CommandType : uint8_t { kDispatch, kDraw, kDrawIndexed, kDrawMesh, kTraceRays };

inline constexpr EnumNames<CommandType, 5> kCommandTypeNames{
    {"dispatch", "draw", "draw-indexed", "draw-mesh", "trace"}};

// What a command was asked to do.
struct Work {
  CommandType type = CommandType::kDispatch;
  bool indirect = false;  // Only the GPU knows its size.
  // The size depends on the type:
  // - A dispatch or a mesh draw has its workgroups.
  // - A ray trace has its rays.
  // - Any other draw has {vertices or indices, instances, 0}.
  Extent size{};
  Extent first_group{};

  bool operator==(const Work&) const = default;
};

struct BufferPlaces;

// One dispatch, draw or trace, as submitted once. Its origin has every number.
struct Command {
  Origin origin;
  Work work;
  std::shared_ptr<const Footprint> footprint;  // Only with --check hazards.
  // Only in the agent, for --check races. It isn't encoded or compared.
  std::shared_ptr<const BufferPlaces> buffer_places;

  bool operator==(const Command& other) const;
};

// Appends as many leading commands as fit in the limits of a batch, and removes them from `commands`.
void EncodeCommands(std::span<const Command>& commands, std::string& out);
// Throws on malformed input.
std::vector<Command> DecodeCommands(std::string_view bytes);
// Throws if one of them names a shader that isn't defined.
void CheckAgainst(std::span<const Command> commands, const Definitions& definitions);

}  // namespace shaderlog
