#version 450
// One way of touching buffers for each macro, for vksteps. By default it copies binding 0 to binding 1.
layout(local_size_x = 4) in;
layout(binding = 0) buffer Source { uint source[]; };
layout(binding = 1) buffer Target { uint count; uint total; uint target[]; };
layout(binding = 2) uniform Constants { uint scale; };

void main() {
  uint id = gl_GlobalInvocationID.x;
#if defined(ADD)
  atomicAdd(count, source[id]);
#elif defined(TOTAL)
  total = source[id];
#elif defined(APPEND)
  uint slot = atomicAdd(count, 1u);
  target[slot % 8u] = source[id];
#elif defined(SCALE)
  target[id] = scale;
#else
  target[id] = source[id];
#endif
}
