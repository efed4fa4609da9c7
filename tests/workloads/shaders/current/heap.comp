#version 460
// Buffers and images in a descriptor heap, which glslang reaches through untyped pointers.
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_GOOGLE_include_directive : require
#define HEAP
#include "checked.glsl"

layout(descriptor_heap) uniform Table { uvec4 entries[4]; } tables[];
layout(descriptor_heap) buffer Counts { uint total; uint counts[]; } counters[];
layout(descriptor_heap, r32ui) uniform uimage2D images[];
layout(descriptor_heap) uniform texture2D textures[];
layout(descriptor_heap) uniform sampler samplers[];

void main() {
  const uint entry = tables[push.first].entries[push.last].x;
  counters[nonuniformEXT(entry)].counts[entry] = counters[1].counts.length();
  atomicAdd(counters[2].counts[entry], imageAtomicAdd(images[entry], ivec2(0), 1));
  plain.values[entry] = textureLod(sampler2D(textures[entry], samplers[0]), vec2(0), 0).x;
  do_checked_work();
}
