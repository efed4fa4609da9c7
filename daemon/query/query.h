// Answers a Query. Like the other requests' functions, it leaves the closing `end` to its caller.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "daemon/query/merge.h"

namespace shaderlog::daemon {

struct QueryOptions {
  Order order = Order::kTime;
  std::optional<uint64_t> last;
  bool count_only = false;
};

void AnswerQuery(const QueryContext& inquiry, std::span<const RunPointer> runs, const QueryOptions& options);

}  // namespace shaderlog::daemon
