#include "agent/layer/dispatch/extensions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/layer/dispatch/registry.h"
#include "lib/config/agent_options.h"

namespace shaderlog::agent {

bool IsUnsupportedExtension(std::string_view name) {
  constexpr auto kUnsupported = std::to_array<std::string_view>({
      "VK_AMDX_shader_enqueue",
      "VK_ARM_data_graph",
      "VK_EXT_buffer_device_address",
      "VK_HUAWEI_cluster_culling_shader",
      "VK_HUAWEI_subpass_shading",
      "VK_NV_command_buffer_inheritance",
      "VK_NV_device_generated_commands",
      "VK_NV_device_generated_commands_compute",
      "VK_NV_mesh_shader",
      "VK_NV_push_constant_bank",
      "VK_NV_ray_tracing",
      "VK_QCOM_tile_shading",
  });
  return std::ranges::count(kUnsupported, name) != 0 || !IsRegisteredExtension(name);
}

bool IsHiddenExtension(std::string_view name, std::span<const std::string> hidden) {
  return std::ranges::any_of(hidden, [&](const std::string& choice) {
    return choice == kUnsupportedExtensions ? IsUnsupportedExtension(name) : choice == name;
  });
}

std::string RemedyFor(std::string_view extension) {
  return fmt::format("if the program can do without it, run it with --hide-extension {}",
                     extension.empty() ? kUnsupportedExtensions : extension);
}

}  // namespace shaderlog::agent
