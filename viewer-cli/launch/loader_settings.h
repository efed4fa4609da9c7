// The Vulkan loader's settings file, vk_loader_settings.json, which Vulkan Configurator writes. Its list of
// layers overrides the environment: it can leave the agent out, or put the validation layer above it.
#pragma once

#include <optional>
#include <string>

namespace shaderlog::cli {

// If the file is in the agent's way, changes this process's environment so that the loader reads a copy of it
// which puts the agent first. Where that fails, FindLoaderSettingsProblem tells.
void OverrideLoaderSettings();

// Whether the loader has settings, and is of the versions that then overrun their copy of VK_INSTANCE_LAYERS.
bool LoaderMisreadsInstanceLayers();

struct LoaderSettingsProblem {
  bool keeps_layer_out = false;
  bool puts_validation_above = false;
  std::string text;  // It names the file.
  std::string remedy;

  std::string TextWithRemedy() const { return text + "; " + remedy; }
};

// Returns how a file is still in the way, for the loader that this process's environment gives.
std::optional<LoaderSettingsProblem> FindLoaderSettingsProblem();

}  // namespace shaderlog::cli
