#pragma once

#include <cstdint>
#include <span>

#include "lib/base/assert.h"
#include "lib/packet/packet.h"

namespace shaderlog::spirv {

// The keys that a rewrite gives its sites, in the order in which it declares them.
class SiteKeys {
 public:
  // Consecutive keys.
  SiteKeys(uint32_t first) : first_(first) {}  // NOLINT(google-explicit-constructor)
  // As many as an earlier rewrite of the same kind used. They must outlive this.
  explicit SiteKeys(std::span<const uint32_t> chosen) : chosen_(chosen) {}

  uint32_t operator[](uint32_t index) const {
    if (chosen_.empty()) return (first_ + index) % (1U << kSiteKeyBits);
    SHADERLOG_ASSERT(index < chosen_.size());
    return chosen_[index];
  }

 private:
  uint32_t first_ = 0;
  std::span<const uint32_t> chosen_;
};

}  // namespace shaderlog::spirv
