#version 450
#extension GL_GOOGLE_include_directive : require
#include "paint.glsl"
layout(push_constant) uniform Push { uint command; } push;
layout(triangles, equal_spacing, ccw) in;
layout(location = 0) in uint tag_in[];
layout(location = 0) flat out uint tag;
void main() {
  gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
  tag = tag_in[0] + push.command + 0x200u;
  debugPrintfEXT("command=%u primitive=%d tess_coord=%v3f", push.command, gl_PrimitiveID, gl_TessCoord);
}
