#include "lib/spirv/outputs.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "lib/spirv/buffer_accesses.h"
#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {
namespace {

std::set<Id> WrittenVariables(const Module& module, EntryPoint entry) {
  std::unordered_map<Id, Id> variable_of;  // By pointer.
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (IsVariable(global.op()) && IsStorageBuffer(module, global)) variable_of[global[1]] = global[1];
  }
  std::set<Id> written;
  if (variable_of.empty()) return written;
  for (const std::span body : ReachableFunctions(module, entry)) {
    for (const Instruction instruction : body) {
      const std::optional<Chain> chain = ChainOf(instruction);
      if (const std::optional<Id> base = chain ? chain->base : BaseOfArithmetic(instruction)) {
        if (const auto root = variable_of.find(*base); root != variable_of.end())
          variable_of.emplace(instruction[1], root->second);
      }
      for (const Access& access : AccessesOf(module, instruction)) {
        if (access.IsRead() || access.kind == Access::kLength) continue;
        if (const auto root = variable_of.find(access.pointer); root != variable_of.end())
          written.insert(root->second);
      }
    }
  }
  return written;
}

GroupLength LengthOf(const Module& module, Id id) {
  const Instruction constant = module.Definition(id);
  if (constant.op() != spv::OpConstant && constant.op() != spv::OpSpecConstant) return {};
  return {constant[2], module.Decoration(id, spv::DecorationSpecId)};
}

}  // namespace

std::array<GroupLength, 3> GroupSizeOf(const Module& module, EntryPoint entry) {
  const auto from_ids = [&](std::span<const Id> ids) {
    return std::array{LengthOf(module, ids[0]), LengthOf(module, ids[1]), LengthOf(module, ids[2])};
  };
  // The built-in constant overrides the execution modes.
  for (const Instruction global : module.part(Part::kGlobals)) {
    if ((global.op() == spv::OpConstantComposite || global.op() == spv::OpSpecConstantComposite) &&
        module.Decoration(global[1], spv::DecorationBuiltIn) == spv::BuiltInWorkgroupSize) {
      return from_ids(global.From(2, 3));
    }
  }
  for (const Instruction mode : module.part(Part::kEntryPoints)) {
    const bool is_mode = mode.op() == spv::OpExecutionMode || mode.op() == spv::OpExecutionModeId;
    if (!is_mode || mode[0] != entry.function()) continue;
    if (mode[1] == spv::ExecutionModeLocalSize) return {{{mode[2]}, {mode[3]}, {mode[4]}}};
    if (mode[1] == spv::ExecutionModeLocalSizeId) return from_ids(mode.From(2, 3));
  }
  return {};
}

Outputs OutputsOf(const Module& module, EntryPoint entry) {
  Outputs outputs{.writes_unbound = module.HasCapability(spv::CapabilityPhysicalStorageBufferAddresses) ||
                                    module.HasCapability(spv::CapabilityImageBuffer) ||
                                    module.HasCapability(spv::CapabilityDescriptorHeapEXT),
                  .group_size = GroupSizeOf(module, entry)};
  for (const Id variable : WrittenVariables(module, entry)) {
    WrittenBuffer& buffer = outputs.buffers.emplace_back(
        WrittenBuffer{module.Decoration(variable, spv::DecorationDescriptorSet).value_or(0),
                      module.Decoration(variable, spv::DecorationBinding).value_or(0)});
    buffer.variable = variable;
    try {
      buffer.element = ReflectElement(module, variable);
    } catch (const Error& error) {
      buffer.problem = error.what();
    }
  }
  return outputs;
}

}  // namespace shaderlog::spirv
