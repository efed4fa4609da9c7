// Every level, then asserts that fail in thread 2 alone. levels.comp has the same lines.
#include "shaderlog.hlsl"

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  uint thread;
  thread = id.x;
  if (thread == 0u) LOG_TRACE("first");
  if (thread == 0u) LOG_DEBUG("one=%u", 1u);
  if (thread == 0u) LOG_INFO("two=%u half=%f", 2u, 0.5);
  if (thread == 0u) LOG_WARN("lazy=%u", thread == 0u ? 1u : 0u);
  if (thread == 0u) printf("[WARN] by hand");
  ASSERT(thread != 2u);
  ASSERT_MSG(thread != 2u)("thread=%u", thread);
}
