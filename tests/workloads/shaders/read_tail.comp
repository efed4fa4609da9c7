#version 450
// No printf. Adds the first and the last two pushed words to the checksum. For --then, with --push=BYTES.
layout(binding = 1) buffer Target { uint target[]; };
layout(push_constant) uniform Push { uint words[BYTES / 4]; } push;
void main() {
  atomicAdd(target[0], push.words[0] + push.words[BYTES / 4 - 2] + push.words[BYTES / 4 - 1]);
}
