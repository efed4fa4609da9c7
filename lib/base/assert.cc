#include "lib/base/assert.h"

#include <cstdio>
#include <cstdlib>

namespace shaderlog {

const bool kChecksAssertions = SHADERLOG_ASSERTS;

void AssertionFailed(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "shaderlog: %s:%d: assertion failed: %s\n", file, line, condition);
  std::abort();
}

}  // namespace shaderlog
