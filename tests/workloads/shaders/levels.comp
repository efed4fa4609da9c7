#version 450
#extension GL_GOOGLE_include_directive : require
#include "shaderlog.glsl"
// Every level, then asserts that fail in thread 2 alone. levels.comp.hlsl has the same lines.
layout(local_size_x = 4) in;
void main() {
  uint thread = gl_GlobalInvocationID.x;
  if (thread == 0u) LOG_TRACE("first");
  if (thread == 0u) LOG_DEBUG("one=%u", 1u);
  if (thread == 0u) LOG_INFO("two=%u half=%f", 2u, 0.5);
  if (thread == 0u) LOG_WARN("lazy=%u", uint(thread == 0u && gl_NumWorkGroups.x / (thread + 1u) > 0u));
  if (thread == 0u) debugPrintfEXT("[WARN] by hand");
  ASSERT(thread != 2u);
  ASSERT_MSG(thread != 2u)("thread=%u", thread);
}
