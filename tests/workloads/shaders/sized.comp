#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"
// hello.comp with its size in specialization constants: WorkgroupSize, or from SPIR-V 1.6 on LocalSizeId.
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
void main() {
  uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize;
  uvec3 id = gl_GlobalInvocationID;
  uint thread = id.x + size.x * (id.y + size.y * id.z);
  target[thread] += source[thread] + push.command;
  debugPrintfEXT("command=%u thread=%u global=%v3u workgroup=%v3u local=%v3u", push.command, thread, id, gl_WorkGroupID, gl_LocalInvocationID);
}
