#pragma once

#include <cstdint>

namespace shaderlog::spirv {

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

  bool operator==(const Target&) const = default;

  uint32_t slot_address_offset() const { return push_constant_bytes - 8; }
};

}  // namespace shaderlog::spirv
