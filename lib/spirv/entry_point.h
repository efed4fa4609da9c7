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

// Returns the first entry point with that name and stage. An absent name or stage matches any. If there is
// none, it throws an error that lists the entry points.
EntryPoint FindEntryPoint(const Module& module, std::optional<std::string_view> name,
                          std::optional<Stage> stage);

// Returns the functions that an extension's instruction takes as operands, as coopMatPerElementNV does. This
// needs no grammar, so a literal that equals a function's id counts too, and that function is instrumented
// needlessly. An entry point never counts, since nothing may call it.
std::vector<Id> CallbacksOf(const Module& module, Instruction instruction);

// Returns the bodies of the entry point and of every function that it can reach, in the module's order.
std::vector<std::span<const Instruction>> ReachableFunctions(const Module& module, EntryPoint entry);

}  // namespace shaderlog::spirv
