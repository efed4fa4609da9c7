#pragma once

#include <unordered_set>

#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv {

// Says which uses of descriptors are marked NonUniform. Compilers differ in where they put that decoration:
// on the index, on the pointer, or on something that is made of it, such as a sampled image. Any of them
// counts.
class NonUniformMarks {
 public:
  explicit NonUniformMarks(const Editor& editor);

  // `path` is that of `pointer`, and its first link chooses the descriptor.
  bool Cover(Id pointer, const PointerPath& path) const;

 private:
  const Module& module_;
  std::unordered_set<Id> marked_;  // What is decorated, and the pointers and handles that it is made of.
};

}  // namespace shaderlog::spirv
