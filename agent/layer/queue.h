#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "lib/record/limits.h"

namespace shaderlog::agent {

// The labels that are open, outermost first.
class LabelStack {
 public:
  void Begin(std::string_view name) {
    if (++depth_ <= kMaxLabelDepth) names_.emplace_back(name.substr(0, kMaxLabelBytes));
  }
  void End() {
    if (depth_ != 0 && --depth_ < names_.size()) names_.pop_back();
  }
  const std::vector<std::string>& names() const { return names_; }

 private:
  size_t depth_ = 0;
  std::vector<std::string> names_;
};

struct Queue {
  explicit Queue(uint32_t family_index) : family(family_index) {}

  const uint32_t family;
  // Held from the start of a submit to the end of its trailer, for queues that synchronize themselves.
  std::mutex mutex;
  LabelStack queue_labels;
  LabelStack command_labels;  // One begun in a command buffer may end in a later one.
};

}  // namespace shaderlog::agent
