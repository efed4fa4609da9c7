// The paths of shaderlog's files on this machine. lib/ipc/socket.h has the path of the daemon's socket.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shaderlog {

std::optional<std::string> HomeFolder();

// Returns the store's folder: $SHADERLOG_DATA_DIR, else $XDG_STATE_HOME/shaderlog, else
// ~/.local/state/shaderlog. Throws a UsageError if neither variable is set and the user has no home.
std::string DefaultDataDir();

// Returns the path of a configuration file. Its folder is $XDG_CONFIG_HOME/shaderlog, else
// ~/.config/shaderlog, or /etc/shaderlog if the user has no home.
std::string ConfigPath(std::string_view name);

// Returns this machine's name, which is empty if it has none.
std::string HostName();

// Creates the folder and its parents, with mode 0700, where they are missing.
// Throws if it is another user's, or if others can write to it.
void MakePrivateFolder(const std::string& path);

}  // namespace shaderlog
