#pragma once

#include <vector>

#include "lib/spirv/editor.h"

namespace shaderlog::spirv {

// Says which instructions an invocation may run more than once: those in a loop, and those in a function that
// may be called more than once.
class Repetition {
 public:
  explicit Repetition(const Editor& editor);

  bool MayRepeat(Instruction instruction) const;

 private:
  const uint32_t* start_;
  std::vector<bool> repeats_;  // By an instruction's offset from `start_`.
};

}  // namespace shaderlog::spirv
