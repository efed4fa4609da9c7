#pragma once

#include "lib/client/endpoints.h"

namespace shaderlog::cli::dap {

// Speaks the Debug Adapter Protocol on stdin and stdout, until the editor disconnects or the input ends. It
// takes both streams for itself, so that nothing else in this process or its children can touch them.
void Serve(const client::Endpoints& endpoints);

}  // namespace shaderlog::cli::dap
