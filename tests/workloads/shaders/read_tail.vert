#version 450
#extension GL_GOOGLE_include_directive : require
#include "paint.glsl"
// No printf. Hands the last two pushed words to paint.frag. Run with --push=BYTES.
layout(push_constant) uniform Push { uint words[BYTES / 4]; } push;
layout(location = 0) flat out uint tag;
void main() {
  gl_Position = corner(gl_VertexIndex);
  tag = push.words[BYTES / 4 - 2] + push.words[BYTES / 4 - 1];
}
