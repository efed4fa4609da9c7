#pragma once

#include "lib/record/batch.h"

namespace shaderlog {

// A faster ExpandKey for the rows of one batch. It avoids the divisions while successive keys stay in one row
// of a workgroup.
class KeyExpander {
 public:
  // The result is valid until the next call.
  const InvocationIds& Expand(const Section& section, uint64_t key) {
    if (&section == section_ && ids_.local && key != kNoInvocation && key >= *ids_.thread) {
      const uint64_t step = key - *ids_.thread;
      if (step < section.grid.group_size[0] - (*ids_.local)[0]) {
        ids_.thread = key;
        (*ids_.global)[0] += step;
        (*ids_.local)[0] += step;
        return ids_;
      }
    }
    section_ = &section;
    ids_ = ExpandKey(section.stage, section.grid, key);
    return ids_;
  }

 private:
  const Section* section_ = nullptr;
  InvocationIds ids_;
};

}  // namespace shaderlog
