#version 450
// One way of touching an image for each macro, for vksteps. By default it writes 4 by 4 texels of one layer.
layout(local_size_x = 4, local_size_y = 4) in;
#if defined(SAMPLE)
layout(binding = 0) uniform usampler2DArray picture;
#elif defined(PICK)
layout(binding = 0, r32ui) uniform uimage2DArray pictures[2];
#else
layout(binding = 0, r32ui) uniform uimage2DArray picture;
#endif
layout(push_constant) uniform Push { int left; };
shared uint sink;

#ifdef SAMPLE
uint texel(usampler2DArray from, ivec3 at) { return textureLod(from, vec3(at), 0.0).x; }
#endif

void main() {
  ivec3 at = ivec3(gl_LocalInvocationID) + ivec3(left, 0, 0);
#if defined(SAMPLE)
  atomicAdd(sink, texel(picture, at));
#elif defined(LOAD)
  atomicAdd(sink, imageLoad(picture, at).x);
#elif defined(PICK)
  imageStore(pictures[left], at, uvec4(7));
#elif defined(ADD)
  imageAtomicAdd(picture, at, 1u);
#else
  imageStore(picture, at, uvec4(7));
#endif
}
