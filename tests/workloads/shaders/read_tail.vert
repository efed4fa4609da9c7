#version 450
#extension GL_GOOGLE_include_directive : require
#ifdef SMALL
#extension GL_EXT_shader_16bit_storage : require
#endif
#include "paint.glsl"
// No printf. Hands the last two pushed words to paint.frag. Run with --push=BYTES.
#ifdef SMALL  // A 16-bit member keeps the shader from being given a copy.
layout(push_constant) uniform Push { uint16_t small; uint words[BYTES / 4 - 1]; } push;
#else
layout(push_constant) uniform Push { uint words[BYTES / 4]; } push;
#endif
layout(location = 0) flat out uint tag;
void main() {
  gl_Position = corner(gl_VertexIndex);
  tag = push.words[push.words.length() - 2] + push.words[push.words.length() - 1];
}
