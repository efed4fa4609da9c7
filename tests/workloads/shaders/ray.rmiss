#version 460
#extension GL_GOOGLE_include_directive : require
#include "ray.glsl"
layout(location = 0) rayPayloadInEXT uint payload;
void main() {
  payload += 0x10000u;
  debugPrintfEXT("command=%u global=%v3u", push.command, gl_LaunchIDEXT);
}
