#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
// A loop of nearly as many iterations as lavapipe allows a shader, with a printf in it that fires once.
layout(local_size_x = 4) in;
void main() {
  uint value = gl_GlobalInvocationID.x;
  for (uint i = 0u; i < 60000u + push.command; ++i) {
    value = value * 3u + i;
    if (i == 59999u) debugPrintfEXT("value=%u", value);
  }
  target[gl_GlobalInvocationID.x] = value;
}
