// The same entries as breadcrumbs.comp.
#define SHADERLOG_SET 0
#define SHADERLOG_BINDING 1
#include "shaderlog_buffer.hlsl"

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  if (id.x % 3u != 0u) return;
  uint entry = shaderlog_begin(id.x, 2u);
  shaderlog_put(entry, int(id.x) * 2);
  shaderlog_put(entry, float(id.x) * 0.5);
}
