// Generates the shader's side of record/sieve.h.
#pragma once

#include <span>

#include "spirv/device_memory.h"

namespace shaderlog::spirv {

// What says whether a record is wanted.
struct SiftedRecord {
  Id gate;  // The Slot's, which must have it go through a sieve.
  Id site_key;
  std::span<const Id> geometry;  // As a packet has them.
  std::span<const Id> id_columns;
};

// Emits the test. Its result is a 32-bit unsigned integer: 1 if the record passes, and otherwise 0.
Id EmitSifting(FunctionBuilder& code, const MemoryViews& views, const DeviceMemory& slot,
               const SiftedRecord& record);

}  // namespace shaderlog::spirv
