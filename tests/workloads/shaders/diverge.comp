#version 450
#extension GL_EXT_debug_printf : require
// Each invocation numbers its own records, while neighbours take other branches and leave the loop at other times.
layout(local_size_x = 96) in;
void main() {
  uint thread = gl_GlobalInvocationID.x;
  uint step = 0u;
  for (uint i = 0u; i < thread % 7u; ++i) {
    if ((thread + i) % 3u == 0u) debugPrintfEXT("thread=%u step=%u", thread, step++);
    else debugPrintfEXT("thread=%u step=%u i=%u", thread, step++, i);
  }
  debugPrintfEXT("thread=%u step=%u", thread, step);
}
