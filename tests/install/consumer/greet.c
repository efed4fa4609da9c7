#include <shaderlog.h>

int main(void) {
  shaderlog_agent* agent;
  if (shaderlog_open("CPU", &agent) != SHADERLOG_OK) return 1;
  const shaderlog_status status = shaderlog_message(agent, SHADERLOG_INFO, "hello from C");
  shaderlog_close(agent);
  return status;
}
