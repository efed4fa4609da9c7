#version 450
#extension GL_GOOGLE_include_directive : require
#ifdef VIEW
#extension GL_EXT_multiview : require
#endif
#include "paint.glsl"
layout(push_constant) uniform Push { uint command; } push;
layout(location = 0) flat out uint tag;
void main() {
  gl_Position = corner(gl_VertexIndex);
  tag = push.command + 16u * gl_InstanceIndex;
#ifdef VIEW
  debugPrintfEXT("command=%u vertex=%d instance=%d view=%d", push.command, gl_VertexIndex, gl_InstanceIndex, gl_ViewIndex);
#else
  debugPrintfEXT("command=%u vertex=%d instance=%d", push.command, gl_VertexIndex, gl_InstanceIndex);
#endif
}
