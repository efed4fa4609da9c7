#version 450
#extension GL_EXT_debug_printf : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Source { uint source[]; };
layout(binding = 1) buffer Target { uint target[]; };

struct Light { vec3 colour; float power; };

float shade(Light light, float k) {
  float lit = light.power * k;  // product
  return lit + light.colour.y;  // return
}

void main() {
  uint id = source[gl_LocalInvocationIndex];  // first
  float x = float(id);  // second
  Light light = Light(vec3(x, x + 1.0, x + 2.0), 2.0);
  uint squares[40];
  for (uint n = 0u; n < 40u; n++) squares[n] = n * n;
  // blank
  float sum = 0.0;  // zero
  for (uint i = 0u; i < id % 4u; i++) {
    sum += shade(light, float(i));  // round
    debugPrintfEXT("round %u", i);
  }
  float ratio = sum / (x - 8.0);  // ratio
  if (id == 9u) debugPrintfEXT("[Rust panicked at lights.rs:1:1] thread %u", id);  // panic
  target[id] = uint(ratio) + squares[id % 40u];  // last
}
