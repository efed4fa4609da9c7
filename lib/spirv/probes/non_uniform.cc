#include "lib/spirv/probes/non_uniform.h"

#include <algorithm>
#include <unordered_map>

namespace shaderlog::spirv {
namespace {

bool IsPointerOrHandle(const Module& module, Id id) {
  const std::optional<Instruction> definition = module.FindDefinition(id);
  if (!definition || !ValueOf(module, *definition)) return false;
  const Instruction type = module.TypeOf(id);
  return IsPointerType(type) || (type.op() >= spv::OpTypeImage && type.op() <= spv::OpTypeSampledImage);
}

// Lists the ids that each result or parameter may have its descriptor from.
std::unordered_map<Id, std::vector<Id>> DescriptorOrigins(const Editor& editor) {
  const Module& module = editor.module();
  std::unordered_map<Id, std::vector<Id>> origins;
  const auto add = [&](Id made, Id origin) {
    if (IsPointerOrHandle(module, origin)) origins[made].push_back(origin);
  };
  for (const std::span<const Instruction> function : editor.functions()) {
    for (const Instruction instruction : function) {
      if (instruction.op() == spv::OpFunctionCall) {
        size_t argument = 3;
        for (const Instruction parameter : module.Function(instruction[2])) {
          if (parameter.op() == spv::OpLabel) break;
          if (parameter.op() == spv::OpFunctionParameter) add(parameter[1], instruction[argument++]);
        }
      } else if (instruction.operand_count() > 2 && ValueOf(module, instruction)) {
        add(instruction[1], instruction[2]);
        if (instruction.op() == spv::OpSampledImage) add(instruction[1], instruction[3]);
      }
    }
  }
  return origins;
}

}  // namespace

NonUniformMarks::NonUniformMarks(const Editor& editor) : module_(editor.module()) {
  std::vector<Id> open;
  for (const Instruction annotation : module_.part(Part::kAnnotations)) {
    if (annotation.op() == spv::OpDecorate && annotation[1] == spv::DecorationNonUniform)
      open.push_back(annotation[0]);
  }
  if (open.empty()) return;
  std::unordered_map<Id, std::vector<Id>> origins = DescriptorOrigins(editor);
  while (!open.empty()) {
    const Id id = open.back();
    open.pop_back();
    if (marked_.insert(id).second) std::ranges::copy(origins[id], std::back_inserter(open));
  }
}

bool NonUniformMarks::Cover(Id pointer, const PointerPath& path) const {
  if (path.is_non_uniform || marked_.contains(pointer)) return true;
  const Instruction index = module_.Definition(path.links.front().index);
  const bool is_cast = index.op() == spv::OpCopyObject || index.op() == spv::OpBitcast ||
                       index.op() == spv::OpUConvert || index.op() == spv::OpSConvert;
  return is_cast && marked_.contains(index[2]);
}

}  // namespace shaderlog::spirv
