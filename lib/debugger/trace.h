// What the store has of one traced invocation.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/record/analysis.h"
#include "lib/record/origin.h"

namespace shaderlog::debugger {

// A record that isn't a step: a printf, a panic or a finding.
struct Message {
  std::string Text() const;
  bool is_panic() const { return site->level == Level::kFatal; }

  const Site* site = nullptr;
  std::vector<uint32_t> arguments;
};

struct Trace {
  Origin origin;
  Invocation invocation;
  ShaderId shader{};
  // Its view, sample, depth and so on. They tell apart invocations that have one key, as a pixel's fragments
  // do.
  std::vector<uint32_t> extra_ids;

  std::vector<SiteId> steps;    // In program order.
  std::vector<uint32_t> words;  // The arguments of each step in turn.
  std::vector<Message> messages;
};

}  // namespace shaderlog::debugger
