#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/client/runs.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

// Writes the answer to a query as a .npy file. Its header states the number of rows and their type, so the
// matches are counted first, and their texts are measured if there are any.
void QueryAsNpy(Client& client, QueryRequest request, std::span<const std::string> fields, Output& out);

}  // namespace shaderlog::cli
