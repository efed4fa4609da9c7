// How a command's buffers and the barriers ahead of it read, in text and in JSON.
#pragma once

#include <string>
#include <vector>

#include "lib/record/footprint.h"
#include "viewer-cli/render/json.h"

namespace shaderlog::cli {

std::vector<std::string> BarrierLines(const Footprint& footprint);
// With what is unchecked.
std::vector<std::string> BufferLines(const Footprint& footprint);

void AddFootprint(JsonFields& fields, const Footprint& footprint);

}  // namespace shaderlog::cli
