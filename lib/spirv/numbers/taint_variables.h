#pragma once

#include <unordered_map>
#include <vector>

#include "lib/spirv/numbers/taint.h"
#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv::numbers {

// The parts of a value or a variable that some indices may choose.
class Selection {
 public:
  Selection(TaintLayout& layout, Instruction type) : layout_(layout), choices_{{layout.Whole(type)}} {}

  // These go one level down, by a literal and by one of the module's integers.
  void Narrow(uint32_t index);
  void Narrow(Builder& code, Id index);

  bool is_shared() const { return choices_.front().part.is_shared; }
  // Emits the taint of the chosen part. `get` gives a word of the whole's taint, and `set` changes one.
  Taint EmitRead(TaintBuilder& code, const std::function<Id(size_t)>& get) const;
  void EmitWrite(TaintBuilder& code, const Taint& taint, const std::function<Id(size_t)>& get,
                 const std::function<void(size_t, Id)>& set) const;

 private:
  struct Choice {
    TaintLayout::Part part;
    std::vector<Id> conditions;
  };

  TaintLayout& layout_;
  std::vector<Choice> choices_;
};

// Keeps taints in private variables, each under the id of what it belongs to. Shaders can't recurse, so one
// for each local, parameter, phi or function is enough, and no function's type or block's phis need change.
class TaintVariables {
 public:
  TaintVariables(Editor& editor, TaintLayout& layout) : editor_(editor), layout_(layout) {}

  // `type` is that of the owner's whole value. An owner that has never been written is clean.
  Taint EmitRead(TaintBuilder& code, Id owner, Instruction type, const Selection& selection);
  void EmitWrite(TaintBuilder& code, Id owner, Instruction type, const Selection& selection,
                 const Taint& taint);

 private:
  Id EmitPointer(Builder& code, Id owner, Instruction type, size_t word);

  Editor& editor_;
  TaintLayout& layout_;
  std::unordered_map<Id, Id> variables_;
};

}  // namespace shaderlog::spirv::numbers
