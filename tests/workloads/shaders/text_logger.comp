#version 450
// A logger of bytes: thread 7 writes "007 x=2;\n" for `text`, or with DIGITS "007x=2;" for `text:3`.
layout(binding = 1) buffer Log { uint count; uint words[]; };
layout(local_size_x = 64) in;
uint digit(uint number) { return 48u + number % 10u; }
void main() {
  uint thread = gl_GlobalInvocationID.x;
#ifdef DIGITS
  uint text[] = {digit(thread / 100u), digit(thread / 10u), digit(thread), 120u, 61u, digit(thread % 5u), 59u};
#else
  uint text[] = {digit(thread / 100u), digit(thread / 10u), digit(thread), 32u, 120u, 61u, digit(thread % 5u), 59u, 10u};
#endif
  uint at = atomicAdd(count, text.length());
  for (uint i = 0u; i < text.length() && at / 4u < words.length(); ++i, ++at) {
    atomicOr(words[at / 4u], text[i] << at % 4u * 8u);
  }
}
