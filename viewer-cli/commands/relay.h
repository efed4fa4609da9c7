#pragma once

#include "proto/messages.h"
#include "viewer-cli/render/json.h"

namespace shaderlog::cli {

// Returns the object that `relay` and `status` both print for a link.
RawJson RelayAsJson(const RelayStatus& status);

}  // namespace shaderlog::cli
