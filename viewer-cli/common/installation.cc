#include "viewer-cli/common/installation.h"

#include <filesystem>

#include "lib/base/error.h"

namespace shaderlog::cli {

std::string InstalledPath(std::string_view relative) {
  return (std::filesystem::read_symlink("/proc/self/exe").parent_path() / relative).lexically_normal();
}

std::string LayerFolder() {
  std::string folder = InstalledPath("../share/shaderlog/layer.d");
  std::error_code error;
  if (std::filesystem::is_empty(folder, error) || error) {
    Fail("the layer's manifest is missing from {}; build or install all of shaderlog", folder);
  }
  if (folder.find(':') != std::string::npos) {
    Fail("the Vulkan loader can't search {}; move shaderlog to a path without a colon", folder);
  }
  return folder;
}

}  // namespace shaderlog::cli
