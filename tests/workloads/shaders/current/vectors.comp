#version 460
// Cooperative vectors, long vectors, and the floats that IEEE 754 lacks.
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_long_vector : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_NV_cooperative_vector : require
#extension GL_GOOGLE_include_directive : require
#include "checked.glsl"

layout(constant_id = 0) const uint kLength = 6;
layout(binding = 1) buffer Weights { float16_t weights[]; };
layout(binding = 2) buffer Narrow { bfloat16_t brains[8]; floate4m3_t bytes[]; };

void main() {
  coopvecNV<float16_t, 16> from, to;
  coopVecLoadNV(from, weights, push.first);
  coopVecMatMulNV(to, from, gl_ComponentTypeFloat16NV, weights, 0, gl_ComponentTypeFloat16NV, 16, 16,
                  gl_CooperativeVectorMatrixLayoutRowMajorNV, false, 32);
  to[push.first] = float16_t(1);
  coopVecStoreNV(to + from, weights, push.last);

  vector<float, 5> five = vector<float, 5>(plain.values[0]);
  vector<float, 20> twenty = vector<float, 20>(plain.values[1]);
  vector<float, kLength> specialized = vector<float, kLength>(plain.values[2]);
  plain.values[3] = (five * five)[push.first] + (twenty / twenty)[push.first] + (specialized * 2.0)[push.first];

  brains[push.first] = bfloat16_t(plain.values[4]);
  bytes[push.first] = floate4m3_t(plain.values[5]);
  debugPrintfEXT("narrow %f %f", brains[push.last], bytes[push.last]);
  do_checked_work();
}
