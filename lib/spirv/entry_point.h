#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lib/record/stage.h"
#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// A view of an OpEntryPoint.
class EntryPoint {
 public:
  explicit EntryPoint(Instruction declaration) : declaration_(declaration) {}

  Instruction declaration() const { return declaration_; }
  spv::ExecutionModel model() const { return static_cast<spv::ExecutionModel>(declaration_[0] & 0xFFFF); }
  Id function() const { return declaration_[1]; }
  std::string_view name() const { return declaration_.StringAt(2); }
  std::span<const Id> interface() const { return declaration_.From(2 + StringWords(name())); }
  // Throws for a model that isn't one of Vulkan's stages.
  Stage stage() const;

 private:
  Instruction declaration_;
};

std::vector<EntryPoint> EntryPoints(const Module& module);

// The first entry point with that name and stage; either may be left open. Throws an error that lists the
// entry points if there is none.
EntryPoint FindEntryPoint(const Module& module, std::optional<std::string_view> name,
                          std::optional<Stage> stage);

// The bodies of the entry point and of all that it calls, in the module's order.
std::vector<std::span<const Instruction>> ReachableFunctions(const Module& module, EntryPoint entry);

}  // namespace shaderlog::spirv
