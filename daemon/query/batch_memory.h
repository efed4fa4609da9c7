#pragma once

#include <cstddef>

#include "lib/record/batch.h"

namespace shaderlog::daemon {

// Returns about how many bytes a batch takes once decoded, with its positions and a RowIndex.
size_t MemoryOf(const Batch& batch);

}  // namespace shaderlog::daemon
