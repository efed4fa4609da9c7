#pragma once

#include <map>
#include <span>
#include <vector>

#include "lib/spirv/debug/source_map.h"
#include "lib/spirv/debug/variable.h"
#include "lib/spirv/probes/undefined_lanes.h"

namespace shaderlog::spirv {

// Follows the variables of one function through its DebugDeclare and DebugValue instructions. The map must
// outlive it.
//
// Optimizers delete the DebugValue of an assignment that nothing reads, which leaves the one before it in
// force. So a value counts only if the source text shows no assignment that has lost its DebugValue.
class DebugValues {
 public:
  // One DebugDeclare or DebugValue.
  struct Binding {
    size_t at = 0;
    uint32_t line = 0;
    Id id = 0;  // 0 if the instruction is beyond this reader.
    bool is_in_memory = false;
    std::vector<uint32_t> indices;  // Lead to the part of the variable that it binds.
  };

  DebugValues(const SourceMap& map, const MappedFunction& function);

  // In the function's order.
  std::span<const Binding> BindingsOf(Id debug_id) const;
  // Finds the scalar that `path` leads to. Returns nothing if it is optimized out.
  std::optional<Location> Locate(const Variable& variable, std::span<const uint32_t> path,
                                 const ProgramPoint& point) const;

 private:
  Binding Read(size_t at) const;
  uint32_t LineOf(size_t at) const;
  bool IsInFrame(const Variable& variable, const Binding& binding, const ProgramPoint& point) const;
  const Binding* FindInMemory(const Variable& variable, std::span<const uint32_t> path,
                              const ProgramPoint& point) const;
  const Binding* FindReaching(Id debug_id, std::span<const uint32_t> path, const ProgramPoint& point) const;
  bool IsDefinedAt(const Binding& binding, std::span<const uint32_t> path, const ProgramPoint& point) const;
  bool IsCurrent(const Variable& variable, const Binding& binding, std::span<const uint32_t> path,
                 const ProgramPoint& point) const;
  bool IsKept(const Variable& variable, const SourceOutline::Assignment& assignment,
              const ProgramPoint& point) const;

  const SourceMap& map_;
  const Module& module_;
  const MappedFunction& function_;
  std::map<Id, std::vector<Binding>> bindings_;  // By DebugLocalVariable.
  UndefinedLanes undefined_;
};

}  // namespace shaderlog::spirv
