#version 460
// OpAbortKHR ends a block, in the entry point and in a function with a result.
#extension GL_EXT_abort : require
#extension GL_GOOGLE_include_directive : require
#include "checked.glsl"

uint require_small(uint value) {
  if (value > 100) abortEXT("%u is too large", value);
  return value;
}

void main() {
  do_checked_work();
  if (require_small(push.last) == 7) abortEXT("seven");
}
