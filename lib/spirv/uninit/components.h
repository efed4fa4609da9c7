#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "lib/spirv/module.h"

namespace shaderlog::spirv::uninit {

// One scalar of a value.
struct Component {
  Id value = 0;
  uint32_t index = 0;
};

// Numbers the scalars of each type, depth first. Any type but a struct, an array, a matrix or a vector is one
// scalar, even a cooperative matrix. A type is *large* if it has over kMax, or a specialized number.
class Components {
 public:
  static constexpr uint32_t kMax = 128;

  // One step from a composite to a part of it.
  struct Step {
    Instruction container;
    uint32_t part = 0;
  };

  // Throws if a type holds itself.
  explicit Components(const Module& module);

  static bool IsComposite(Instruction type);
  Instruction PartOf(Instruction type, uint32_t part) const;

  // These return 0 for a large type.
  uint32_t InType(Id type) const;
  uint32_t InValue(Id value) const { return InType(module_.Definition(value)[0]); }

  // The rest take only types that aren't large.
  uint32_t OffsetOf(Instruction type, uint32_t part) const;
  // Takes the indices of an OpCompositeExtract.
  uint32_t OffsetAlong(Instruction type, std::span<const uint32_t> parts) const;
  std::vector<Step> PathTo(Instruction type, uint32_t scalar) const;

 private:
  const Module& module_;
  std::unordered_map<Id, uint32_t> counts_;  // By composite type.
};

}  // namespace shaderlog::spirv::uninit
