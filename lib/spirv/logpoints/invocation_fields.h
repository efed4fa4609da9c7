#pragma once

#include <optional>
#include <string_view>

#include "lib/spirv/logpoints/arithmetic.h"
#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

// Emits one of --where's fields, such as "thread" or "pixel.x". Returns nothing if the stage has no such
// field. Throws for one that only the host knows, such as "frame".
std::optional<Number> EmitField(Builder& code, Logger& logger, std::string_view name);

}  // namespace shaderlog::spirv
