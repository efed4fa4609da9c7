#version 450
#extension GL_GOOGLE_include_directive : require
#include "paint.glsl"
// Leaves the patch whole, as one triangle.
layout(push_constant) uniform Push { uint command; } push;
layout(vertices = 3) out;
layout(location = 0) in uint tag_in[];
layout(location = 0) out uint tag[];
void main() {
  gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
  tag[gl_InvocationID] = tag_in[gl_InvocationID] + push.command + 0x100u;
  gl_TessLevelOuter[gl_InvocationID] = 1.0;
  if (gl_InvocationID == 0) gl_TessLevelInner[0] = 1.0;
  debugPrintfEXT("command=%u primitive=%d invocation=%d", push.command, gl_PrimitiveID, gl_InvocationID);
}
