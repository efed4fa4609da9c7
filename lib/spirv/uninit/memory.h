#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/spirv/editor.h"
#include "lib/spirv/probes/access.h"
#include "lib/spirv/uninit/components.h"

namespace shaderlog::spirv::uninit {

// A function, private or workgroup variable. A parameter that points to a function variable counts as a
// variable of its own, which each call copies in and out.
struct Variable {
  // Whether it is followed as a whole until the shader runs, and has a packed shadow.
  bool is_coarse() const { return components == 0 || storage == spv::StorageClassWorkgroup; }
  // Before the shader runs, it is followed in this many parts.
  uint32_t cells() const { return is_coarse() ? 1 : components; }

  Id id = 0;
  Id type = 0;
  uint32_t storage = 0;
  uint32_t components = 0;  // 0 if it is large.
  Id function = 0;          // 0 if it is global.
  bool is_parameter = false;
  bool starts_set = false;
  bool is_used = false;
  std::string_view obstacle;  // Why it can't be followed, if so. It then counts as set.
};

// The part of a variable that a pointer leads to.
struct Place {
  Variable* variable = nullptr;
  Id type = 0;
  std::vector<PointerPath::Link> links;
  // It lies within these cells, and is all of them if it is exact.
  uint32_t first_cell = 0;
  uint32_t cells = 0;
  bool is_exact = true;
};

// What an instruction other than a call does with variables.
struct Transfer {
  const Place* read = nullptr;
  const Place* written = nullptr;
  Id result = 0;           // It gets what is read.
  Id value = 0;            // What is written. If 0, that is what is read, or else something that is set.
  bool is_update = false;  // An atomic computes with what it reads, and puts the outcome back.
};

// A pointer that is passed to a function. Either side is null if it is no place.
struct PointerArgument {
  const Place* argument = nullptr;
  const Place* parameter = nullptr;
};

// Finds the variables of an entry point, where its pointers lead, and which variables can't be followed.
class Memory {
 public:
  Memory(const Editor& editor, const Components& components);

  std::map<Id, Variable>& variables() { return variables_; }
  const std::map<Id, Variable>& variables() const { return variables_; }
  const Place* PlaceOf(Id pointer) const;
  Transfer TransferOf(Instruction instruction) const;
  const std::vector<Id>& ParametersOf(Id function) const { return parameters_.at(function); }
  // Leaves out each parameter that has an obstacle. The call then counts as setting its argument.
  std::vector<PointerArgument> PointerArgumentsOf(Instruction call) const;

 private:
  void Declare(Instruction declaration, Id function);
  void Derive(Id pointer, const Chain& chain);
  void FindObstacles(Instruction instruction);
  std::string_view ObstacleIn(Instruction instruction, const Access& access, const Place& place) const;

  const Module& module_;
  const Components& components_;
  std::map<Id, Variable> variables_;
  std::unordered_map<Id, Place> places_;                // By pointer.
  std::unordered_map<Id, std::vector<Id>> parameters_;  // By function.
};

}  // namespace shaderlog::spirv::uninit
