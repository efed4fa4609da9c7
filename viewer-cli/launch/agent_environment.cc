#include "viewer-cli/launch/agent_environment.h"

#include <cstdlib>
#include <random>

#include "lib/config/launch_report.h"
#include "viewer-cli/common/installation.h"
#include "viewer-cli/launch/loader_settings.h"

namespace shaderlog::cli {
namespace {

// Makes `entry` the first of a list, and its only occurrence.
void PutFirst(const std::string& variable, std::string_view entry, char separator = ':') {
  const std::string before = GetEnv(variable).value_or("");
  std::vector<std::string_view> entries{entry};
  for (const std::string_view other : Split(before, separator)) {
    if (!other.empty() && other != entry) entries.push_back(other);
  }
  setenv(variable.c_str(), Join(entries, {&separator, 1}).c_str(), 1);
}

}  // namespace

std::string NewLaunchId() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

void EnableAgent(const AgentOptions& options, const std::string& report_path) {
  // Loaders ignore VK_ADD_LAYER_PATH when VK_LAYER_PATH is set. Old loaders stack layers in the order found,
  // and new ones in the order named. The agent comes first in both lists, so it sits above a validation layer
  // and sees the printfs.
  PutFirst(GetEnv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", LayerFolder());
  if (!GetEnv("VK_LAYER_PATH")) unsetenv("VK_LAYER_PATH");  // An empty one counts as set for the loader.
  OverrideLoaderSettings();
  if (!GetEnv("VK_INSTANCE_LAYERS") && LoaderMisreadsInstanceLayers()) {
    PutFirst("VK_LOADER_LAYERS_ENABLE", kLayerName, ',');
  } else {
    PutFirst("VK_INSTANCE_LAYERS", kLayerName);
  }
  setenv(kLaunchReportVariable, report_path.c_str(), 1);
  for (const auto& [variable, value] : options.ToEnvironment()) {
    if (value) {
      setenv(variable.c_str(), value->c_str(), 1);
    } else {
      unsetenv(variable.c_str());
    }
  }
}

}  // namespace shaderlog::cli
