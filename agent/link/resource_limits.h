// What the agent may take under the program's `ulimit`s. It keeps to a quarter of the memory and of the
// descriptors that are left, because the program needs them too.
#pragma once

#include <cstdint>
#include <string_view>

namespace shaderlog::agent {

struct Allowance {
  uint64_t bytes = UINT64_MAX;
  std::string_view limit;  // The one that allows least, such as "ulimit -v".
};

// Returns how much memory the agent may map if it also starts that many threads.
Allowance MemoryAllowance(size_t threads);
// Returns how large a file may be. To pass that would kill the program with SIGXFSZ.
Allowance FileAllowance();

// Throws unless a run's descriptors, and its threads' stacks, are within the limits.
void CheckDescriptorsAndStack();

}  // namespace shaderlog::agent
