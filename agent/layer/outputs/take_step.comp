// Makes the next step of a queue its current one, so that each execution of a command buffer has its own.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "reduction.glsl"

layout(local_size_x = 1) in;

void main() {
  ReductionStep now = ReductionStep(current);
  ReductionStep taken = ReductionStep(now.next);
  now.groups_x = taken.groups_x;
  now.groups_y = taken.groups_y;
  now.groups_z = 1u;
  now.tasks = taken.tasks;
  now.next = taken.next;
  taken.was_taken = 1u;
}
