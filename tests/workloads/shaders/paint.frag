#version 450
#extension GL_GOOGLE_include_directive : require
#ifdef VIEW
#extension GL_EXT_multiview : require
#endif
#include "paint.glsl"
// Variants: VIEW for --views, SAMPLE for --samples, SPLIT for --split-push, and QUIET with no printf.
#ifdef SPLIT
layout(push_constant) uniform Push { layout(offset = 8) uint command; uint next; } push;
#else
layout(push_constant) uniform Push { uint command; uint next; } push;
#endif
layout(binding = 1) buffer Target { uint target[]; };
layout(location = 0) flat in uint tag;
void main() {
  uvec2 pixel = uvec2(gl_FragCoord.xy);
  uint paint = tag + push.command + push.next + 1u;
#if defined(VIEW)
  paint += 0x1000u * gl_ViewIndex;
  debugPrintfEXT("command=%u pixel=%v2u view=%d", push.command, pixel, gl_ViewIndex);
#elif defined(SAMPLE)
  paint += 0x1000u * gl_SampleID;
  debugPrintfEXT("command=%u pixel=%v2u sample=%d", push.command, pixel, gl_SampleID);
#elif !defined(QUIET)
  debugPrintfEXT("command=%u pixel=%v2u", push.command, pixel);
#endif
  atomicAdd(target[(pixel.x + 256u * pixel.y) % target.length()], paint);
}
