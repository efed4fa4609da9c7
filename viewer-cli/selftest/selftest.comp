#version 450
#extension GL_EXT_debug_printf : require
// commands/doctor.cc checks for these records.
layout(local_size_x = 64) in;
void main() {
  uint thread = gl_GlobalInvocationID.x;
  debugPrintfEXT("probe %u half=%.1f", thread, float(thread) * 0.5);
}
