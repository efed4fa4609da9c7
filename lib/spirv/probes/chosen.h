// Whether the slot chooses this invocation for a trace, or for the race check. Both results are booleans.
#pragma once

#include "lib/spirv/gpu_filter_emitter.h"

namespace shaderlog::spirv {

Id EmitIsTraced(FunctionBuilder& code, const DeviceMemory& slot, InvocationIdLoader& ids, Id atomic_scope);
// GpuFilterEmitter must have been prepared.
Id EmitIsRaced(Builder& code, const DeviceMemory& slot, InvocationIdLoader& ids,
               const GpuFilterEmitter& filter_emitter);

}  // namespace shaderlog::spirv
