#version 450
// One struct per invocation, and no printf. --name=shaderlog:slots
#ifdef NESTED
struct Hit { vec3 at; int face; };
struct Probe { float weights[2]; Hit hits[2]; mat2x3 basis; };
layout(binding = 1, std140, row_major) buffer Probes { uint unused; Probe probes[]; };
#define PROBE Probe(float[](0.5, float(thread)), Hit[](Hit(vec3(1, 2, 3), -4), Hit(vec3(5, 6, 7), 8)), \
                    mat2x3(11, 12, 13, 21, 22, 23))
#else
struct Probe { vec4 color; float shadow; uint steps; };
layout(binding = 1) buffer Probes { Probe probes[]; };
#define PROBE Probe(vec4(1.0, 0.5, 0.25, float(thread)), 0.125, thread + 1u)
#endif
layout(local_size_x = 64) in;
void main() {
  uint thread = gl_GlobalInvocationID.x;
  probes[thread] = PROBE;
}
