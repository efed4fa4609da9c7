#pragma once

#include <vector>

#include "lib/spirv/debug/debug_values.h"

namespace shaderlog::spirv {

// The local variables and parameters of one function, with those of the functions that were inlined into it.
// They come from the debug information, or else from OpName and the source's `let`s. The arguments must
// outlive it.
class Locals {
 public:
  Locals(const SourceMap& map, const MappedFunction& function, const DebugNames& names, TypeTable& types);

  // Returns every one, whatever its scope.
  std::vector<Variable> All() const;
  // Returns those that are in scope and not shadowed, in the order of their names. One that the source
  // declares and the code lacks is there too, as optimized out.
  std::vector<Variable> InScope(const ProgramPoint& point) const;
  const DebugValues& debug_values() const { return debug_values_; }

 private:
  struct Local {
    Variable variable;
    std::vector<size_t> uses;  // The reachable instructions that refer to it, in order.
  };

  void AddDescribed(TypeTable& types);
  void AddNamed(const DebugNames& names, TypeTable& types);
  bool IsTemporary(std::string_view name, Id id);
  void AddLets(TypeTable& types);
  void Add(Variable variable, Position declared, std::vector<size_t> uses);
  bool IsInScope(const Local& local, const ProgramPoint& point) const;
  Variable Innermost(std::vector<const Local*> namesakes, const ProgramPoint& point) const;

  const SourceMap& map_;
  const Module& module_;
  const MappedFunction& function_;
  const DataType& opaque_;
  DebugValues debug_values_;
  std::map<Id, std::vector<size_t>> pointer_uses_;
  std::vector<Local> locals_;
};

}  // namespace shaderlog::spirv
