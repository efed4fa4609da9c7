#version 450
#extension GL_GOOGLE_include_directive : require
#include "paint.glsl"
// Two invocations, each of which passes the triangle on.
layout(push_constant) uniform Push { uint command; } push;
layout(triangles, invocations = 2) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in uint tag_in[];
layout(location = 0) flat out uint tag;
void main() {
  for (int i = 0; i < 3; ++i) {
    gl_Position = gl_in[i].gl_Position;
    tag = tag_in[0] + push.command + 0x400u * (gl_InvocationID + 1);
    EmitVertex();
  }
  debugPrintfEXT("command=%u primitive=%d invocation=%d", push.command, gl_PrimitiveIDIn, gl_InvocationID);
}
