#pragma once

#include <string>
#include <variant>

#include "lib/config/route.h"

namespace shaderlog::cli {

// Where a viewer connects: the path of this machine's socket, or a server with a token for reading.
using Endpoint = std::variant<std::string, Route>;

}  // namespace shaderlog::cli
