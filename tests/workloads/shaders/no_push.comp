#version 450
#extension GL_EXT_debug_printf : require
// Has no push constants, so it can't say which command it is. Run with --push=0 and a grid of one dimension.
layout(binding = 1) buffer Target { uint target[]; };
layout(local_size_x = 16) in;
void main() {
  uint thread = gl_GlobalInvocationID.x;
  target[thread] += thread + 1u;
  debugPrintfEXT("thread=%u global=%v3u workgroup=%v3u local=%v3u", thread, gl_GlobalInvocationID, gl_WorkGroupID, gl_LocalInvocationID);
}
