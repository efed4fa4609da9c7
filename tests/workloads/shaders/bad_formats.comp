#version 450
#extension GL_EXT_debug_printf : require
// The comment after each call is its message.
layout(local_size_x = 2) in;
void main() {
  debugPrintfEXT("%d", 1.5);  // 1.5
  debugPrintfEXT("%f", 7u);  // 7
  debugPrintfEXT("%u and %u", 1u);  // 1 and %u
  debugPrintfEXT("only %u", 1u, 2u);  // only 1 2
  debugPrintfEXT("%f", vec2(1, 2));  // 1.000000, 2.000000
  debugPrintfEXT("%s%n", 3u, 4u);  // 34
  debugPrintfEXT("%*d", 5, 42);  // 5 42
  debugPrintfEXT("%q %u", 6u);  // %q 6
}
