#pragma once

#include <map>
#include <utility>
#include <vector>

#include "lib/spirv/uninit/memory.h"

namespace shaderlog::spirv::uninit {

// Definite assignment: which cells every path has written before an instruction reads them, or passes them to
// a function. It follows calls, and makes no claim about workgroup memory.
class Assignments {
 public:
  Assignments(const Editor& editor, const Memory& memory);

  // `cell` counts from the start of the variable.
  bool IsAssigned(Instruction reader, const Place& place, uint32_t cell) const;

 private:
  class Solver;

  // For each read that may come too soon: whether each cell of its place is unassigned.
  std::map<std::pair<const uint32_t*, const Place*>, std::vector<bool>> unassigned_;
};

}  // namespace shaderlog::spirv::uninit
