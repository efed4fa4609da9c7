#pragma once

#include "viewer-cli/dap/configuration.h"
#include "viewer-cli/dap/editor.h"
#include "viewer-cli/debugger/open.h"

namespace shaderlog::cli::dap {

// Opens the configuration's run, or imports and opens its capture. The notices go to the debug console.
Opened Load(const client::Endpoints& endpoints, const Configuration& configuration, Editor& editor);

}  // namespace shaderlog::cli::dap
