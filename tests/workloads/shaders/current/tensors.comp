#version 460
// Reads and writes of tensors.
#extension GL_ARM_tensors : require
#extension GL_GOOGLE_include_directive : require
#include "checked.glsl"

layout(binding = 1) uniform tensorARM<float, 2> tensors[2];

void main() {
  const uint place[2] = {push.first, tensorSizeARM(tensors[0], 1) - 1};
  float values[4];
  tensorReadARM(tensors[push.first], place, values, gl_TensorOperandsOutOfBoundsValueARM, 0.0);
  tensorWriteARM(tensors[1], place, values[push.last]);
  do_checked_work();
}
