#pragma once

#include <optional>
#include <vector>

#include "lib/record/shared_access_event.h"
#include "lib/spirv/builtins.h"
#include "lib/spirv/probes/access_roles.h"
#include "lib/spirv/probes/names.h"

namespace shaderlog::spirv {

struct AccessEvent {
  SharedAccessEvent event;
  std::vector<Id> arguments;  // As SharedAccessEvent::Kind lists them.
};

// Describes accesses to workgroup memory and to storage buffers for the race check.
class AccessDescriber {
 public:
  AccessDescriber(const Module& module, const Names& names, const AccessRoles& roles, BuiltIns& built_ins)
      : module_(module), names_(names), roles_(roles), built_ins_(built_ins) {}

  // Emits the event's arguments. Throws if it can't tell what the access touches.
  AccessEvent Describe(Builder& code, Instruction instruction, const Access& access) const;

 private:
  AccessEvent InWorkgroup(Builder& code, Instruction instruction, const Access& access,
                          const PointerPath& path) const;
  AccessEvent InBuffer(Builder& code, Instruction instruction, const Access& access,
                       const PointerPath& path) const;
  void NameArray(Builder& code, const PointerPath& path, AccessEvent& described) const;
  void AddRows(Builder& code, Instruction instruction, uint32_t bytes_in_unit, AccessEvent& described) const;
  std::optional<Id> EmitHash(Builder& code, Id value) const;

  const Module& module_;
  const Names& names_;
  const AccessRoles& roles_;
  BuiltIns& built_ins_;
};

}  // namespace shaderlog::spirv
