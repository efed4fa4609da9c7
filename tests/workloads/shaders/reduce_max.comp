#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
// A maximum by tree reduction, silent unless built with -DPRINTF. Run with --ping-pong; --no-barriers makes it a race.
layout(local_size_x = 64) in;
shared uint partial[64];
void main() {
  uint lane = gl_LocalInvocationID.x;
  partial[lane] = source[gl_GlobalInvocationID.x];
  for (uint half_width = 32u; half_width > 0u; half_width >>= 1) {
    barrier();
    if (lane < half_width) partial[lane] = max(partial[lane], partial[lane + half_width]);
  }
  if (lane == 0u) target[gl_WorkGroupID.x] = partial[0];
#ifdef PRINTF
  if (lane == 0u) debugPrintfEXT("command=%u workgroup=%v3u max=%u", push.command, gl_WorkGroupID, partial[0]);
#endif
}
