// Answers a Tail. It has no queue to overflow: each commit only wakes it, and it reads on from its own
// position.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "daemon/query/run_scan.h"

namespace shaderlog::daemon {

struct TailOptions {
  uint64_t last = 0;
  std::optional<uint64_t> after;  // Replaces `last`.
  std::string launch;             // Empty for all.
};

// `snapshot` lists all runs. Returns once the viewer has asked it to finish, and it has.
void AnswerTail(const QueryContext& inquiry, const Snapshot& snapshot, const TailOptions& options);

}  // namespace shaderlog::daemon
