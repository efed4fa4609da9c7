#pragma once

#include <map>
#include <vector>

#include "lib/spirv/debug/locals.h"
#include "lib/spirv/entry_point.h"

namespace shaderlog::spirv {

// Tells which variables an entry point has at each point of its code, and where their values are.
// docs/internals/debug-info.md says what each compiler gives it to go by. The map must outlive it, and it
// must outlive the variables.
class Variables {
 public:
  Variables(const SourceMap& map, EntryPoint entry);
  Variables(const Variables&) = delete;

  const SourceMap& map() const { return map_; }
  // The functions that the entry point can reach.
  const std::vector<const MappedFunction*>& functions() const { return functions_; }
  const MappedFunction& entry_function() const;
  const std::vector<Variable>& globals() const { return globals_; }
  const Locals& LocalsOf(const MappedFunction& function);
  TypeTable& types() { return types_; }

  // Returns the locals that are in scope, and then the globals that they don't shadow.
  std::vector<Variable> InScope(const ProgramPoint& point);
  // Returns a global that the source declares, but that the entry point lacks. It is optimized out.
  std::optional<Variable> FindDropped(std::string_view name, const ProgramPoint& point);
  // Returns any result or variable of the module, under a name such as "%148". It is optimized out unless it
  // has been computed on every path to the point.
  Variable OfId(Id id, const ProgramPoint& point);
  // Finds the scalar that `path` leads to in a variable's type. Returns nothing if it is optimized out.
  std::optional<Location> Locate(const Variable& variable, std::span<const uint32_t> path,
                                 const ProgramPoint& point);

 private:
  bool IsComputed(Id id, const ProgramPoint& point) const;

  const SourceMap& map_;
  const Module& module_;
  EntryPoint entry_;
  DebugNames names_;
  TypeTable types_;
  std::vector<const MappedFunction*> functions_;
  std::vector<Variable> globals_;
  std::map<const MappedFunction*, Locals> locals_;  // Made on first use.
};

}  // namespace shaderlog::spirv
