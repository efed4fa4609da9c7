// Plain work with something for every pass. Newer instructions beside it must not cost it anything.
#extension GL_EXT_debug_printf : require

layout(local_size_x = 32) in;
#ifdef HEAP
layout(descriptor_heap) buffer Plain { float values[]; } plains[];
#define plain plains[0]
#else
layout(binding = 0) buffer Plain { float values[]; } plain;
#endif
// It reaches the last 8 of 128 bytes, and stays clear of the last 8 of 256.
layout(push_constant) uniform Push {
  uint first;
  layout(offset = 124) uint last;
} push;
shared float partial[32];

void do_checked_work() {
  partial[gl_LocalInvocationIndex] = 1.0 / plain.values[push.last];
  barrier();
  debugPrintfEXT("partial %f", partial[push.first]);
}
