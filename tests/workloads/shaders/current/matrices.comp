#version 460
// Cooperative matrices in a buffer and in workgroup memory, and each instruction that takes a function.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_GOOGLE_include_directive : require
#include "checked.glsl"
#define Tile(use) coopmat<float16_t, gl_ScopeSubgroup, 16, 16, use>

layout(binding = 1) buffer Halves { float16_t halves[]; };
layout(buffer_reference, buffer_reference_align = 2) buffer Block { float16_t value; };
shared float16_t staged[256];

float16_t decode(const in Block block, const in uint32_t place[2], const in uint32_t within[2]) {
  debugPrintfEXT("decode %u", push.last);
  return block.value * float16_t(within[push.first]);
}

float16_t shift(const in uint32_t row, const in uint32_t column, const in float16_t value) {
  return value + float16_t(push.last);
}

float16_t larger(const in float16_t a, const in float16_t b) { return max(a, b * float16_t(push.first)); }

void main() {
  Tile(gl_MatrixUseA) a;
  Tile(gl_MatrixUseB) b;
  Tile(gl_MatrixUseAccumulator) sum = Tile(gl_MatrixUseAccumulator)(0);
  coopMatLoadTensorNV(a, halves, 0, createTensorLayoutNV(2), decode);
  coopMatLoad(b, staged, push.first, 16, gl_CooperativeMatrixLayoutRowMajor);
  sum = coopMatMulAdd(a, b, sum) * float16_t(2);
  sum[push.first] += float16_t(1);
  coopMatPerElementNV(sum, sum, shift);
  coopMatReduceNV(sum, sum, gl_CooperativeMatrixReduceRowNV, larger);
  coopMatStore(sum, halves, push.last, 16, gl_CooperativeMatrixLayoutRowMajor);
  do_checked_work();
}
