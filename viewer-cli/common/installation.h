// Finds the other parts of the installation, relative to this program.
#pragma once

#include <string>
#include <string_view>

namespace shaderlog::cli {

// Returns the absolute path of `relative`, which starts from this program's folder.
std::string InstalledPath(std::string_view relative);

// Returns the folder with the layer's manifest. Throws if it is missing, or if the Vulkan loader can't use
// it.
std::string LayerFolder();

}  // namespace shaderlog::cli
