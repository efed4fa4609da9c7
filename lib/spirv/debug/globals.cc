#include "lib/spirv/debug/globals.h"

#include <set>

#include "lib/spirv/buffer_accesses.h"
#include "lib/spirv/pointers.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

std::set<Id> GlobalsUsedBy(const Module& module, EntryPoint entry) {
  std::set<Id> used;
  for (const std::span<const Instruction> function : ReachableFunctions(module, entry)) {
    for (const Instruction instruction : function) {
      for (const Id pointer : PointersUsedBy(module, instruction)) {
        if (module.IsGlobal(pointer)) used.insert(pointer);
      }
    }
  }
  return used;
}

std::optional<Variable::Kind> KindOfGlobal(const Module& module, Instruction variable) {
  switch (variable[2]) {
    case spv::StorageClassInput:
    case spv::StorageClassHitAttributeKHR:
      return Variable::Kind::kInput;
    case spv::StorageClassOutput:
      return Variable::Kind::kOutput;
    case spv::StorageClassWorkgroup:
    case spv::StorageClassTaskPayloadWorkgroupEXT:
      return Variable::Kind::kWorkgroup;
    case spv::StorageClassPushConstant:
      return Variable::Kind::kPushConstant;
    case spv::StorageClassUniform:
    case spv::StorageClassStorageBuffer:
      return IsStorageBuffer(module, variable) ? Variable::Kind::kBuffer : Variable::Kind::kUniform;
    case spv::StorageClassUniformConstant:
      return std::nullopt;  // Images and samplers have no value to show.
    default:
      return Variable::Kind::kGlobal;
  }
}

std::string NameByDecorations(const Module& module, const Variable& variable) {
  const auto decoration = [&](spv::Decoration which) { return module.Decoration(variable.id, which); };
  if (const auto built_in = decoration(spv::DecorationBuiltIn)) return BuiltInName(*built_in);
  if (const auto binding = decoration(spv::DecorationBinding))
    return fmt::format("set{}_binding{}", decoration(spv::DecorationDescriptorSet).value_or(0), *binding);
  const std::string_view kind = kVariableKindNames[variable.kind];
  if (variable.kind == Variable::Kind::kPushConstant) return std::string(kind);
  const auto location = decoration(spv::DecorationLocation);
  if (location && !decoration(spv::DecorationComponent)) return fmt::format("{}{}", kind, *location);
  return fmt::format("%{}", variable.id);
}

std::string ObstacleTo(const Variable& variable, Instruction definition, EntryPoint entry) {
  const bool is_resource =
      variable.kind == Variable::Kind::kUniform || variable.kind == Variable::Kind::kBuffer;
  if (definition.op() != spv::OpVariable) return "it is reached through untyped pointers";
  if (is_resource && variable.type->kind != DataType::kStruct)
    return "it is an array of descriptors, which needn't all be bound";
  if (variable.kind == Variable::Kind::kOutput && entry.stage() == Stage::kMesh)
    return "a mesh shader may not read its outputs";
  return "";
}

// Compilers wrap a bare array or struct in a block of one member, which has no name or one of their own.
bool IsWrapper(const Variable& variable) {
  const std::vector<DataType::Member>& members = variable.type->members;
  const bool is_block = variable.kind >= Variable::Kind::kUniform ||
                        (variable.kind == Variable::Kind::kPushConstant && variable.name != "push");
  return is_block && members.size() == 1 &&
         (members[0].name == "m0" || members[0].name == "inner" || members[0].name == "@data");
}

Variable MemberOf(Variable block, uint32_t index) {
  block.name = block.type->members[index].name;
  block.type = block.type->members[index].type;
  block.member = index;
  return block;
}

void AddGlobal(const Module& module, Variable variable, std::optional<std::string_view> name,
               std::vector<Variable>& globals) {
  const std::vector<DataType::Member>& members = variable.type->members;
  const bool has_named_members = !members.empty() && members[0].name != "m0";
  const bool is_anonymous = name.value_or("").empty();
  variable.name = is_anonymous ? NameByDecorations(module, variable) : *name;
  if (IsWrapper(variable)) {
    globals.push_back(MemberOf(variable, 0));
    // Tint names only the block, as in "params_block".
    const size_t suffix = is_anonymous ? variable.type->name.rfind("_block") : std::string::npos;
    globals.back().name = suffix == std::string::npos ? variable.name : variable.type->name.substr(0, suffix);
  } else if (is_anonymous && has_named_members) {
    for (uint32_t index = 0; index < members.size(); ++index) globals.push_back(MemberOf(variable, index));
  } else {
    globals.push_back(std::move(variable));
  }
}

bool IsConstant(spv::Op op) { return op >= spv::OpConstantTrue && op <= spv::OpSpecConstantOp; }

}  // namespace

std::vector<Variable> GlobalsOf(const Module& module, EntryPoint entry, const DebugNames& names,
                                TypeTable& types) {
  const std::set<Id> used = GlobalsUsedBy(module, entry);
  std::vector<Variable> globals;
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (IsConstant(global.op()) && !names.Of(global[1]).value_or("").empty())
      globals.push_back(
          {std::string(*names.Of(global[1])), Variable::Kind::kConstant, &types.Of(global[0]), global[1]});
    if (!IsVariable(global.op()) || !used.contains(global[1])) continue;
    const std::optional<Variable::Kind> kind = KindOfGlobal(module, global);
    if (!kind) continue;
    Variable variable{.kind = *kind, .type = &types.Of(PointeeOf(module, global[1])[0]), .id = global[1]};
    variable.obstacle = ObstacleTo(variable, global, entry);
    AddGlobal(module, std::move(variable), names.Of(global[1]), globals);
  }
  return globals;
}

}  // namespace shaderlog::spirv
