#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "lib/spirv/probes/names.h"
#include "lib/spirv/uninit/analysis.h"

namespace shaderlog::spirv::uninit {

// What a finding calls the scalar that is unset.
struct Subject {
  std::string format;       // As in "lights[%r].colour.x".
  std::vector<Id> indices;  // The module's own integers, one for each %r. There are at most two.
  bool is_named = false;    // The module has a name for it.
  bool is_from_struct = false, is_from_array = false;  // It has been part of a whole one that was a value.
};

// Names a scalar by the read that it comes from, and by the variable that it is a copy of.
class Subjects {
 public:
  Subjects(const Module& module, const Components& components, const Memory& memory,
           const Analysis& analysis);

  Subject Of(Component component) const;
  // For an instruction that itself uses a scalar that it reads.
  Subject Of(const Place& place, uint32_t scalar) const;

 private:
  std::optional<Component> SourceOf(Component component) const;
  std::string PartName(Components::Step step) const;
  std::string PathName(Instruction type, uint32_t scalar) const;
  std::string NameOfValue(Component component) const;
  std::string NameOfOrigin(Id origin) const;

  const Module& module_;
  const Components& components_;
  const Memory& memory_;
  const Analysis& analysis_;
  Names names_;
  DebugNames debug_names_;
  std::unordered_map<Id, std::string_view> value_names_;  // From DebugValue, in optimized code.
};

}  // namespace shaderlog::spirv::uninit
