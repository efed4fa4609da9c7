// What the layer's two shaders share with reduction.h, which documents it. They need no optional feature but
// device addresses, so a 64-bit number is a uvec2, low word first.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require

layout(buffer_reference, std430, buffer_reference_align = 8) buffer ReductionStep {
  uint groups_x, groups_y, groups_z;
  uint was_taken;
  uvec2 tasks;
  uvec2 next;
};

layout(push_constant) uniform Pushed { uvec2 current; };
