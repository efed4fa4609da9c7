// Where the daemon keeps its files. lib/ipc/socket.h says where it listens.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace shaderlog {

std::optional<std::string> HomeFolder();

// $SHADERLOG_DATA_DIR, else $XDG_STATE_HOME/shaderlog, else ~/.local/state/shaderlog.
// Throws a UsageError if the user has no home either.
std::string DefaultDataDir();

// A file in $XDG_CONFIG_HOME/shaderlog, else in ~/.config/shaderlog; with no home either, in /etc/shaderlog.
std::string ConfigPath(std::string_view name);

// This machine's name, or nothing if it has none.
std::string HostName();

// Creates the folder and its parents, with mode 0700, where they are missing.
// Throws if it is another user's, or if others can write to it.
void MakePrivateFolder(const std::string& path);

}  // namespace shaderlog
