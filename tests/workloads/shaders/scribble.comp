#version 450
#extension GL_EXT_debug_printf : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
// Stands in for a stray pointer, on CPU drivers only. It finds log memory by reading past its push constants, whose
// size --words gives in words, then overwrites packets and cursors with noise. Frame 0 is left alone.
layout(binding = 0) buffer Source { uint source[]; };
layout(push_constant) uniform Push { uint words[2]; } push;
layout(buffer_reference) buffer Words { uint at[]; };
layout(local_size_x = 64) in;
void main() {
  uint thread = gl_GlobalInvocationID.x, frame = push.words[1], end = source.length();
  Words slot = Words(uvec2(push.words[end - 2u], push.words[end - 1u]));
  Words log = Words(uvec2(slot.at[0], slot.at[1]));
  // A reader waits at a gap until the work is over, so no noise lands on a packet that has already passed its check.
  if (frame != 0u && thread % 64u == 0u) atomicAdd(log.at[32], 4u);
  barrier();
  debugPrintfEXT("frame=%u thread=%u", frame, thread);
  if (frame == 0u || thread % 16u != 0u) return;
  uint noise = (thread + frame * 977u) * 0x9E3779B9u;
  log.at[64u + noise % 4096u] = noise;
  if (thread == 64u * gl_NumWorkGroups.x - 16u) log.at[32u + frame % 2u] = noise | 0x40000000u;
}
