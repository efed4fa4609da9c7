// Formats a command's buffers, and the barriers before it, as text and as JSON.
#pragma once

#include <string>
#include <vector>

#include "lib/record/footprint.h"
#include "viewer-cli/render/json.h"

namespace shaderlog::cli {

std::vector<std::string> BarrierLines(const Footprint& footprint);
// The lines also say what the check couldn't follow.
std::vector<std::string> BufferLines(const Footprint& footprint);

void AddFootprint(JsonFields& fields, const Footprint& footprint);

}  // namespace shaderlog::cli
