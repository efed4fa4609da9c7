// What the Vulkan registry of this build, vk.xml, says. generate_tables.py writes the tables.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace shaderlog::agent {

struct RegisteredCommand {
  std::string_view name;
  std::string_view canonical_name;  // Differs if this is an alias.
  std::string_view provider;        // The version or extension that has it.
  bool may_run_shaders_or_push;
};

// Ordered by name.
std::span<const RegisteredCommand> RegisteredCommands();
// Null if the command is newer than this build.
const RegisteredCommand* FindCommand(std::string_view name);
// A command that is newer than this build keeps its name.
std::string_view CanonicalName(std::string_view command);

// Nothing if the struct is newer than this build.
std::optional<size_t> SizeOf(VkStructureType type);

bool IsRegisteredExtension(std::string_view name);

}  // namespace shaderlog::agent
