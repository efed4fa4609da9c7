#version 450
// For the reader of debug information: scopes, a call and a struct, in a module that is small enough to fuzz.
layout(binding = 1) buffer Target { uint d[]; };
struct S { uvec2 v; uint a[2]; };
uint f(uint k) { return k > 2u ? k : d[k]; }
void main() {
  S s = S(gl_LocalInvocationID.xy, uint[](1u, 2u));
  uint o = 0u;
  for (uint i = 0u; i < s.v.x; i++) {
    uint o = f(i);
    if (o == 7u) break;
    s.v.y += o + s.a[i & 1u];
  }
  d[o] = f(s.v.y);
}
