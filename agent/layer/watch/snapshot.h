#pragma once

#include <optional>

#include "agent/capture/buffer_log.h"
#include "agent/layer/watch/write_tracker.h"

namespace shaderlog::agent {

// A copy of a target, and what is known of how it came to be so.
struct Snapshot {
  Writes writes;
  StagedTarget copy;
  std::optional<Staged> count_before;  // From the start of the batch.
};

// Sends a snapshot's records, once the GPU has made it. What can't be read gets a notice.
void ReadSnapshot(const Snapshot& snapshot, const TrackedSubmit& tracked, Capture& capture, BufferLog& log);

}  // namespace shaderlog::agent
