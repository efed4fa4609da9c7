#version 450
#extension GL_GOOGLE_include_directive : require
#include "shaderlog.glsl"

layout(local_size_x = 4) in;

void main() { ASSERT(gl_GlobalInvocationID.x < 8); }
