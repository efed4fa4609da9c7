// Writes entries of shaderlog's `append` layout, for shaders that can't use printf.
//
//   #extension GL_GOOGLE_include_directive : require
//   #define SHADERLOG_SET 0
//   #define SHADERLOG_BINDING 1
//   #include "shaderlog_buffer.glsl"
//
//   uint entry = shaderlog_begin(thread, 2u);
//   shaderlog_put(entry, value);
//   shaderlog_put(entry, weight);
//
// Bind a zeroed storage buffer there, and name it "shaderlog:append:value=%u weight=%f". Every entry must have the
// words that the format has. One that doesn't fit is counted as lost.
#ifndef SHADERLOG_BUFFER_GLSL
#define SHADERLOG_BUFFER_GLSL

layout(set = SHADERLOG_SET, binding = SHADERLOG_BINDING, std430) buffer ShaderlogBuffer {
  uint shaderlog_count;
  uint shaderlog_words[];
};

const uint SHADERLOG_FULL = 0xFFFFFFFFu;

// Starts an entry with that many words of values.
uint shaderlog_begin(uint thread, uint words) {
  uint at = atomicAdd(shaderlog_count, 1u + words);
  uint room = uint(shaderlog_words.length());
  if (at >= room || words >= room - at) return SHADERLOG_FULL;
  shaderlog_words[at] = thread;
  return at + 1u;
}

void shaderlog_put(inout uint entry, uint value) {
  if (entry != SHADERLOG_FULL) shaderlog_words[entry++] = value;
}
void shaderlog_put(inout uint entry, int value) { shaderlog_put(entry, uint(value)); }
void shaderlog_put(inout uint entry, float value) { shaderlog_put(entry, floatBitsToUint(value)); }

#endif
