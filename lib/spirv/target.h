#pragma once

#include <compare>
#include <cstdint>

#include "lib/record/probes.h"

namespace shaderlog::spirv {

// The stray accesses that the program's features, or its pipeline's robustness, make legal.
struct Robustness {
  bool storage_buffers = false;
  bool uniform_buffers = false;
  bool images = false;
  bool cooperative_matrices = false;
  bool null_descriptors = false;

  auto operator<=>(const Robustness&) const = default;
};

// What a rewrite must know about the device and pipeline that will run the shader.
struct Target {
  // The address of the command's Slot is pushed in the last 8 of this many bytes.
  uint32_t push_constant_bytes = 128;
  // Whether this stage has basic, ballot and arithmetic subgroup operations. If not, packets have one lane.
  bool subgroups = true;
  // Whether a shader with the Vulkan memory model may use device scope.
  bool device_scope = true;
  // Whether the pipeline has views, and the device lets shaders read ViewIndex.
  bool multiview = false;
  // Whether the pipeline shades every sample. Elsewhere, reading SampleId would make it so.
  bool per_sample = false;
  // Whether a fragment shader may be made to read PrimitiveId. The device must have geometry shaders enabled,
  // and the pipeline must have no geometry or mesh stage, since that stage would have to write it.
  bool primitive_id = false;
  uint32_t fragment_input_components = 64;  // maxFragmentInputComponents
  uint32_t workgroup_memory_bytes = 16384;  // maxComputeSharedMemorySize
  Robustness robustness;
  // Whether maintenance8 is enabled, which defines the remainders of negative numbers.
  bool signed_remainders = false;
  // Whether robustBufferAccess2 is enabled. WebGPU's runtimes then leave indices into buffers unclamped.
  bool robust_buffer_access2 = false;
  // Whether a shader may ask for the size of a buffer or an image that it chose with a NonUniform index.
  bool non_uniform_sizes = true;
  uint32_t max_rounds = kDefaultMaxRounds;
  // Soon after this many rounds of an invocation's loops, the driver ends them by itself.
  uint32_t driver_rounds = UINT32_MAX;
  // Whether the driver is a lavapipe whose `driver_rounds` is known. It runs a subgroup in lockstep, and is
  // slow to compile each access to memory.
  bool is_lavapipe = false;
  // Whether the driver drops writes past a buffer's range, and reads zero there, even without robustness.
  bool confines_buffers = false;

  bool operator==(const Target&) const = default;

  uint32_t slot_address_offset() const { return push_constant_bytes - 8; }
};

}  // namespace shaderlog::spirv
