#pragma once

#include <optional>
#include <string>

#include "lib/config/route.h"

namespace shaderlog::daemon {

// Whether and how other machines may connect.
struct GateOptions {
  std::optional<HostPort> listen;
  std::string certificate, key, read_tokens, write_tokens;  // Paths.
};

}  // namespace shaderlog::daemon
