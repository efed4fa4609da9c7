#version 450
#extension GL_GOOGLE_include_directive : require
// No printf: every third thread appends an entry. --name='shaderlog:append:value=%u half=%f'
#define SHADERLOG_SET 0
#define SHADERLOG_BINDING 1
#include "shaderlog_buffer.glsl"
layout(binding = 0) buffer Source { uint source[]; };
layout(local_size_x = 64) in;
void main() {
  uint thread = gl_GlobalInvocationID.x;
  if (thread % 3u != 0u) return;
  uint entry = shaderlog_begin(thread, 2u);
  shaderlog_put(entry, int(source[thread]) * 2);
  shaderlog_put(entry, float(thread) * 0.5);
}
