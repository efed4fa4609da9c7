// Where the daemon keeps its files. proto/socket.h says where it listens.
#pragma once

#include <string>

namespace shaderlog {

// $SHADERLOG_DATA_DIR, else $XDG_STATE_HOME/shaderlog, else ~/.local/state/shaderlog.
// Throws a UsageError if the user has no home either.
std::string DefaultDataDir();

// Creates the folder and its parents, with mode 0700, where they are missing.
// Throws if it is another user's, or if others can write to it.
void MakePrivateFolder(const std::string& path);

}  // namespace shaderlog
