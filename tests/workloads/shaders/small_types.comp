#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#include "common.glsl"
// The comment after each call is its message, after "command=N ". The pointer is never followed.
layout(buffer_reference) buffer Pointer { uint word; };
void main() {
  target[0] += push.command + 1u;
  debugPrintfEXT("command=%u %d %u %v2d", push.command, int8_t(-100), uint8_t(200), i8vec2(-1, 2));  // -100 200 -1, 2
  debugPrintfEXT("command=%u %d %u %v3x", push.command, -30000s, 60000us, u16vec3(10, 11, 65535));  // -30000 60000 a, b, ffff
  debugPrintfEXT("command=%u %f %.2v3f", push.command, 1.5hf, f16vec3(0.25, -2, 1024));  // 1.500000 0.25, -2.00, 1024.00
  debugPrintfEXT("command=%u %p", push.command, Pointer(uvec2(0x89ABCDE0u, 0x4567u)));  // 0x456789abcde0
}
