#include "lib/spirv/builtins.h"

#include <algorithm>

#include "lib/spirv/types.h"

namespace shaderlog::spirv {

BuiltIns::BuiltIns(Editor& editor) : editor_(editor) {
  const Module& module = editor.module();
  for (const Id variable : editor.entry().interface()) {
    const std::optional<Instruction> definition = module.FindDefinition(variable);
    if (!definition || definition->op() != spv::OpVariable || (*definition)[2] != spv::StorageClassInput)
      continue;
    const Instruction type = PointeeOf(module, variable);
    if (const auto built_in = module.Decoration(variable, spv::DecorationBuiltIn)) {
      inputs_[*built_in] = {variable, type[0]};
    }
    for (const Instruction annotation : module.Annotations(type[0])) {
      if (annotation.op() == spv::OpMemberDecorate && annotation[2] == spv::DecorationBuiltIn) {
        inputs_[annotation[3]] = {variable, type[size_t{annotation[1]} + 1], annotation[1]};
      }
    }
  }
}

bool BuiltIns::IsRead(spv::BuiltIn built_in) const {
  const auto input = inputs_.find(built_in);
  if (input == inputs_.end()) return false;
  const auto loads_it = [&](Instruction instruction) {
    return instruction.op() == spv::OpLoad && instruction[2] == input->second.variable;
  };
  return std::ranges::any_of(editor_.functions(), [&](std::span<const Instruction> function) {
    return std::ranges::any_of(function, loads_it);
  });
}

std::vector<Id> BuiltIns::LoadUints(Builder& code, spv::BuiltIn built_in, uint32_t count) {
  const Input& input = Declare(built_in, editor_.Vector(editor_.Uint(), count), true);
  return code.BitsOf(Load(code, input), input.type, count);
}

std::vector<Id> BuiltIns::LoadFloats(Builder& code, spv::BuiltIn built_in, uint32_t count) {
  const Id scalar = editor_.Float();
  return code.Components(Load(code, Declare(built_in, editor_.Vector(scalar, count), false)), scalar, count);
}

Id BuiltIns::LoadIsHelper(Builder& code) {
  // An invocation can become a helper as it runs, which a load of the built-in needn't show.
  if (editor_.module().HasCapability(spv::CapabilityDemoteToHelperInvocation)) {
    editor_.RequireExtension("SPV_EXT_demote_to_helper_invocation");
    return code.Bool(spv::OpIsHelperInvocationEXT, {});
  }
  return Load(code, Declare(spv::BuiltInHelperInvocation, editor_.Bool(), false));
}

std::vector<Id> BuiltIns::LoadWorkgroupSize(Builder& code) {
  const Module& module = editor_.module();
  // The built-in constant overrides the execution modes.
  for (const Instruction annotation : module.part(Part::kAnnotations)) {
    if (annotation.op() != spv::OpDecorate || annotation[1] != spv::DecorationBuiltIn ||
        annotation[2] != spv::BuiltInWorkgroupSize) {
      continue;
    }
    const Instruction size = module.Definition(annotation[0]);
    if (size.op() != spv::OpVariable) return code.BitsOf(size[1], size[0], 3);
  }
  for (const Instruction mode : module.part(Part::kEntryPoints)) {
    const bool is_mode = mode.op() == spv::OpExecutionMode || mode.op() == spv::OpExecutionModeId;
    if (!is_mode || mode[0] != editor_.entry().function()) continue;
    if (mode[1] == spv::ExecutionModeLocalSize) {
      return {code.Constant(mode[2]), code.Constant(mode[3]), code.Constant(mode[4])};
    }
    if (mode[1] == spv::ExecutionModeLocalSizeId) {
      const auto bits = [&](Id size) { return code.BitsOf(size, module.Definition(size)[0], 1)[0]; };
      return {bits(mode[2]), bits(mode[3]), bits(mode[4])};
    }
  }
  Fail("entry point '{}' has no workgroup size", editor_.entry().name());
}

const BuiltIns::Input& BuiltIns::Declare(spv::BuiltIn built_in, Id type, bool is_integer) {
  const auto [entry, is_new] = inputs_.try_emplace(built_in);
  if (is_new) {
    const Id variable = editor_.AddVariable(spv::StorageClassInput, type);
    editor_.Decorate(variable, spv::DecorationBuiltIn, {built_in});
    if (is_integer && editor_.entry().stage() == Stage::kFragment)
      editor_.Decorate(variable, spv::DecorationFlat);
    entry->second = {variable, type};
  }
  return entry->second;
}

Id BuiltIns::Load(Builder& code, const Input& input) {
  Id pointer = input.variable;
  if (input.member) {
    const Id type = editor_.Pointer(spv::StorageClassInput, input.type);
    pointer = code.Value(spv::OpAccessChain, type, {input.variable, code.Constant(*input.member)});
  }
  return code.Value(spv::OpLoad, input.type, {pointer});
}

}  // namespace shaderlog::spirv
