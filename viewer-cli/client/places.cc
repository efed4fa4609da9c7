#include "viewer-cli/client/places.h"

#include <filesystem>

#include "proto/places.h"
#include "proto/socket.h"

namespace shaderlog::cli {

namespace fs = std::filesystem;

Places::Places(const std::optional<std::string>& socket, const std::optional<std::string>& data_dir)
    : socket_(fs::absolute(socket.value_or(DefaultSocketPath()))), data_dir_(data_dir) {}

std::string Places::data_dir() const { return fs::absolute(data_dir_ ? *data_dir_ : DefaultDataDir()); }

std::string InstalledPath(std::string_view relative) {
  return (fs::read_symlink("/proc/self/exe").parent_path() / relative).lexically_normal();
}

}  // namespace shaderlog::cli
