#include "daemon/query/batch_memory.h"

namespace shaderlog::daemon {

size_t MemoryOf(const Batch& batch) {
  size_t bytes = batch.size() * (2 * sizeof(uint64_t) + 2 * sizeof(uint16_t));
  const Context* previous = nullptr;
  for (const Section& section : batch.sections) {
    bytes += sizeof section;
    const Context* context = section.origin.context.get();
    if (context != previous) bytes += sizeof(Context) + context->EncodedSize();
    previous = context;
  }
  for (const ValueTable& table : batch.tables) {
    bytes += table.columns.size() * (sizeof(std::vector<uint32_t>) + table.rows * sizeof(uint32_t));
  }
  return bytes;
}

}  // namespace shaderlog::daemon
