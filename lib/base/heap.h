#pragma once

#include <malloc.h>

#include "lib/base/units.h"

namespace shaderlog {

// Tunes malloc for a program in which batches come and go by the thousand each second. By default, each would
// fault its pages in afresh. It is for our own programs, and never for the agent.
inline void KeepHeapForBatches() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 4 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 16 * kMiB);
  mallopt(M_ARENA_MAX, 16);
#endif
}

}  // namespace shaderlog
