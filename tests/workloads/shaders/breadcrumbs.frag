#version 450
#extension GL_GOOGLE_include_directive : require
// Each fragment appends an entry, with its pixel's number as the thread. --name=shaderlog:append:command=%u
#define SHADERLOG_SET 0
#define SHADERLOG_BINDING 1
#include "shaderlog_buffer.glsl"
layout(push_constant) uniform Push { uint command; } push;
void main() {
  if (gl_HelperInvocation) return;
  uint entry = shaderlog_begin(uint(gl_FragCoord.x) + 100u * uint(gl_FragCoord.y), 1u);
  shaderlog_put(entry, push.command);
}
