#version 460
// Every kind of image, and reads of other lanes in every width. All indices into descriptors are marked.
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_shader_subgroup_extended_types_float16 : enable
#extension GL_EXT_shader_subgroup_extended_types_int64 : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_quad : enable
#extension GL_KHR_shader_subgroup_clustered : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_rotate : enable
#extension GL_ARB_shader_ballot : enable
#extension GL_ARB_sparse_texture2 : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_EXT_samplerless_texture_functions : enable
layout(binding = 0, r32f) uniform imageCube cube;
layout(binding = 1, r32f) uniform imageCubeArray cubes;
layout(binding = 2, r32f) uniform image3D volume;
layout(binding = 3, r32f) uniform image2DMSArray samples;
layout(binding = 4) uniform sampler1DArray rows;
layout(binding = 5) uniform samplerBuffer texels;
layout(binding = 6, input_attachment_index = 0) uniform subpassInput attachment;
layout(binding = 7) uniform texture2D textures[4];
layout(binding = 8) uniform sampler filtering;
layout(binding = 9, r32ui) uniform uimage2D counters[4];
layout(binding = 10) uniform sampler3D sparse;
layout(binding = 11) buffer Words { uint words[]; };
layout(location = 0) flat in ivec4 at;
layout(location = 0) out vec4 colour;

vec4 Sample(texture2D image) { return texture(nonuniformEXT(sampler2D(image, filtering)), vec2(at)); }

void main() {
  vec4 sum;
  sparseTexelFetchARB(sparse, at.xyz, 1, sum);
  sum += imageLoad(cube, at.xyz) + imageLoad(cubes, at.xyz) + imageLoad(volume, at.xyz) + subpassLoad(attachment);
  sum += texelFetch(rows, at.xy, at.z) + texelFetch(texels, at.x) + textureProj(sparse, vec4(at));
  sum += texture(nonuniformEXT(sampler2D(textures[at.y], filtering)), vec2(at)) + Sample(textures[at.z]);
  imageAtomicAdd(counters[nonuniformEXT(at.x)], at.xy, 1u);
  imageStore(samples, at.xyz, 1, sum);

  f16vec2 narrow = subgroupShuffle(f16vec2(sum), at.x) * f16vec2(sum.zw);
  double wide = subgroupShuffleXor(double(sum.x), 1) * double(sum.y);
  int64_t bits = subgroupQuadBroadcast(int64_t(at.x), 2) & int64_t(at.y);
  bool flag = subgroupShuffle(at.x > 1, 2) || at.y > 2;
  float turned = subgroupClusteredAdd(subgroupRotate(sum.x, 2), 4) + subgroupClusteredRotate(sum.y, 1, 4);
  atomicAdd(words[int(wide)], uint(bits));
  colour = vec4(narrow.x + wide + float(flag) + turned + readInvocationARB(sum.z, 3)) + fwidthCoarse(sum);
}
