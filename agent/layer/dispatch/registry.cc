#include "agent/layer/dispatch/registry.h"

#include <vulkan/vk_layer.h>

#include <algorithm>

namespace shaderlog::agent {
namespace {

constexpr RegisteredCommand kCommands[] = {
#define SHADERLOG_COMMAND(...) {__VA_ARGS__},
#include "vulkan_tables/commands.inc"
#undef SHADERLOG_COMMAND
};

struct RegisteredStructure {
  VkStructureType type;
  uint32_t size;
};

constexpr RegisteredStructure kStructures[] = {
    {VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, sizeof(VkLayerDeviceCreateInfo)},
#define SHADERLOG_STRUCTURE(type, name) {type, sizeof(name)},
#include "vulkan_tables/structures.inc"
#undef SHADERLOG_STRUCTURE
};

constexpr std::string_view kExtensions[] = {
#define SHADERLOG_EXTENSION(name) name,
#include "vulkan_tables/extensions.inc"
#undef SHADERLOG_EXTENSION
};

}  // namespace

std::span<const RegisteredCommand> RegisteredCommands() { return kCommands; }

const RegisteredCommand* FindCommand(std::string_view name) {
  const auto* found = std::ranges::lower_bound(kCommands, name, {}, &RegisteredCommand::name);
  return found != std::end(kCommands) && found->name == name ? found : nullptr;
}

std::string_view CanonicalName(std::string_view command) {
  const RegisteredCommand* found = FindCommand(command);
  return found != nullptr ? found->canonical_name : command;
}

std::optional<size_t> SizeOf(VkStructureType type) {
  const auto* found = std::ranges::find(kStructures, type, &RegisteredStructure::type);
  if (found == std::end(kStructures)) return std::nullopt;
  return found->size;
}

bool IsRegisteredExtension(std::string_view name) { return std::ranges::count(kExtensions, name) != 0; }

}  // namespace shaderlog::agent
