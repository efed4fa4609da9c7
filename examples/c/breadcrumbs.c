/* libshaderlog from plain C. The kernel runs on the CPU here; with OpenCL or OpenGL, `crumbs` would be the
 * buffer that you have mapped. */
#include <shaderlog.h>
#include <stdio.h>

enum { GROUPS = 4, GROUP_SIZE = 8, FRAMES = 2 };

/* The `append` layout: a count of words, then each entry's thread and values. */
struct Entry {
  uint32_t thread;
  float root;
};
static struct {
  uint32_t count;
  struct Entry entries[64];
} crumbs;

/* Takes too few of Newton's steps, and reports the square roots that it gets wrong. */
static void Kernel(uint32_t thread, int steps) {
  const float number = (float)(thread + 1);
  float root = number;
  while (steps-- > 0) root = (root + number / root) / 2;
  if (root * root - number < 0.05F) return;
  crumbs.entries[crumbs.count / 2] = (struct Entry){thread, root};
  crumbs.count += 2;
}

static int Fail(void) {
  fprintf(stderr, "%s\n", shaderlog_last_error());
  return 1;
}

int main(void) {
  const shaderlog_buffer buffer = {.struct_size = sizeof buffer,
                                   .layout = "append:root=%f is off",
                                   .data = &crumbs,
                                   .size = sizeof crumbs,
                                   .groups = {GROUPS},
                                   .group_size = {GROUP_SIZE},
                                   .name = "crumbs"};
  shaderlog_agent* agent;
  if (shaderlog_open("CPU", &agent) != SHADERLOG_OK) return Fail();
  for (int frame = 0; frame < FRAMES; ++frame) {
    const int steps = 4 + frame;
    char text[32];
    snprintf(text, sizeof text, "trying steps=%d", steps);
    shaderlog_message(agent, SHADERLOG_INFO, text);
    for (uint32_t thread = 0; thread < GROUPS * GROUP_SIZE; ++thread) Kernel(thread, steps);
    if (shaderlog_read(agent, &buffer) != SHADERLOG_OK) return Fail();
    shaderlog_end_frame(agent);
  }
  shaderlog_close(agent);
  return 0;
}
