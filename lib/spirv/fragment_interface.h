// What a fragment shader's interface allows its records to say.
#pragma once

#include <cstdint>

#include "lib/spirv/entry_point.h"

namespace shaderlog::spirv {

// Whether the depth test sees a value that the shader writes, in place of FragCoord's.
bool ReplacesDepth(const Module& module, EntryPoint entry);

// Whether the shader's inputs surely leave room for the built-ins that logging adds, PrimitiveId included.
// Built-ins count against the device's limit of `max_components`.
bool HasRoomForBuiltIns(const Module& module, EntryPoint entry, uint32_t max_components);

}  // namespace shaderlog::spirv
