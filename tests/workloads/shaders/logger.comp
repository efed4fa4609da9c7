#version 450
// A hand-written logger that states its ids: 'append:command=%u workgroup=%v3u local=%v3u'. It needs --local-size.
// Variants: CURSOR keeps the count in binding 0, and ADDRESS is for --push-address.
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
#if defined(ADDRESS)
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Log { uint count; uint words[]; };
layout(push_constant) uniform Push { uint command; uint frame; Log log; };
#define count log.count
#define words log.words
#else
layout(push_constant) uniform Push { uint command; };
#if defined(CURSOR)
layout(binding = 0) buffer Cursor { uint count; };
layout(binding = 1) buffer Log { uint words[]; };
#else
layout(binding = 1) buffer Log { uint count; uint words[]; };
#endif
#endif
void main() {
  uvec3 size = gl_NumWorkGroups * gl_WorkGroupSize;
  uvec3 id = gl_GlobalInvocationID;
  uint at = atomicAdd(count, 8u);
  words[at] = id.x + size.x * (id.y + size.y * id.z);
  words[at + 1u] = command;
  for (uint axis = 0u; axis < 3u; ++axis) {
    words[at + 2u + axis] = gl_WorkGroupID[axis];
    words[at + 5u + axis] = gl_LocalInvocationID[axis];
  }
}
