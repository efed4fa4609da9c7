// Writes entries of shaderlog's `append` layout, for shaders that can't use printf.
//
//   #define SHADERLOG_SET 0
//   #define SHADERLOG_BINDING 1
//   #include "shaderlog_buffer.hlsl"
//
//   uint entry = shaderlog_begin(thread, 2u);
//   shaderlog_put(entry, value);
//   shaderlog_put(entry, weight);
//
// Bind a zeroed storage buffer there, and name it "shaderlog:append:value=%u weight=%f". Every entry must have the
// words that the format has. One that doesn't fit is counted as lost.
#ifndef SHADERLOG_BUFFER_HLSL
#define SHADERLOG_BUFFER_HLSL

// Word 0 is the count.
[[vk::binding(SHADERLOG_BINDING, SHADERLOG_SET)]] RWStructuredBuffer<uint> shaderlog_words;

static const uint SHADERLOG_FULL = 0xFFFFFFFFu;

// Starts an entry with that many words of values.
uint shaderlog_begin(uint thread, uint words) {
  uint at, size, stride;
  InterlockedAdd(shaderlog_words[0], 1u + words, at);
  shaderlog_words.GetDimensions(size, stride);
  uint room = size - 1u;
  if (at >= room || words >= room - at) return SHADERLOG_FULL;
  shaderlog_words[1u + at] = thread;
  return at + 2u;
}

void shaderlog_put(inout uint entry, uint value) {
  if (entry != SHADERLOG_FULL) shaderlog_words[entry++] = value;
}
void shaderlog_put(inout uint entry, int value) { shaderlog_put(entry, asuint(value)); }
void shaderlog_put(inout uint entry, float value) { shaderlog_put(entry, asuint(value)); }

#endif
