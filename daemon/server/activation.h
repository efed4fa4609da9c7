// Socket activation, as sd_listen_fds(3) describes it.
#pragma once

#include <optional>
#include <string>

#include "lib/base/file.h"

namespace shaderlog::daemon {

struct PassedSocket {
  UniqueFd socket;  // Listening, and non-blocking.
  std::string path;
};

// What a service manager passed to this process, if anything. Call it once, before opening any file.
// Throws unless that is one listening Unix stream socket with a path.
std::optional<PassedSocket> TakePassedSocket();

}  // namespace shaderlog::daemon
