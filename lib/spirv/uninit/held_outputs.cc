#include "lib/spirv/uninit/held_outputs.h"

#include <algorithm>
#include <set>

#include "lib/spirv/types.h"
#include "lib/spirv/uninit/shadow.h"

namespace shaderlog::spirv::uninit {

HeldOutputs::HeldOutputs(Editor& editor, const Components& components, const Analysis& analysis)
    : editor_(editor), components_(components) {
  if (editor.entry().stage() != Stage::kVertex && editor.entry().stage() != Stage::kFragment) return;
  const Module& module = editor.module();
  std::set<Id> held, unfit;
  for (const std::span<const Instruction> function : editor.functions()) {
    for (const Instruction instruction : function) {
      for (const Access& access : AccessesOf(module, instruction)) {
        if (module.TypeOf(access.pointer)[1] != spv::StorageClassOutput) continue;
        const PointerPath path(module, access.pointer);
        const std::optional<uint32_t> first = FirstScalarOf(path);
        if ((instruction.op() != spv::OpStore && instruction.op() != spv::OpLoad) || !first) {
          unfit.insert(path.root);
          continue;
        }
        targets_[instruction.words().data()] = {path.root, *first};
        if (instruction.op() == spv::OpStore && analysis.IsTainted(instruction[1])) held.insert(path.root);
      }
    }
  }
  for (const Id output : unfit) held.erase(output);
  std::erase_if(targets_, [&](const auto& entry) { return !held.contains(entry.second.output); });
  const Id uint = editor.Uint();
  for (const Id output : held) {
    for (uint32_t i = 0; i < components.InType(PointeeOf(module, output)[0]); ++i) {
      outputs_[output].scalars.push_back(
          {editor.AddVariable(spv::StorageClassPrivate, uint, editor.Constant(kSet)),
           editor.AddPrivate(uint)});
    }
  }
}

std::optional<uint32_t> HeldOutputs::FirstScalarOf(const PointerPath& path) const {
  const Module& module = editor_.module();
  if (path.is_untyped || module.Definition(path.root).op() != spv::OpVariable) return std::nullopt;
  const Instruction type = PointeeOf(module, path.root);
  if (components_.InType(type[0]) == 0) return std::nullopt;
  Words parts;
  for (const auto& [container, index] : path.links) {
    const std::optional<uint32_t> part = module.Constant(index);
    if (!part || (container.op() != spv::OpTypeStruct && part >= FixedLength(module, container)))
      return std::nullopt;
    parts.push_back(*part);
  }
  return components_.OffsetAlong(type, parts);
}

void HeldOutputs::Hold(Builder& code, Instruction store, std::span<const Id> labels, uint32_t line) {
  const Target target = targets_.at(store.words().data());
  Output& output = outputs_[target.output];
  output.last_line = line;
  for (size_t i = 0; i < labels.size() && target.first_scalar + i < output.scalars.size(); ++i) {
    const Scalar scalar = output.scalars[target.first_scalar + i];
    code.Statement(spv::OpStore, {scalar.label, labels[i]});
    code.Statement(spv::OpStore, {scalar.line, code.Constant(line)});
  }
}

void HeldOutputs::Release(Builder& code, Instruction load, Reporter& reporter) const {
  const Target target = targets_.at(load.words().data());
  const Output& output = outputs_.at(target.output);
  const std::span rest = std::span(output.scalars).subspan(target.first_scalar);
  const std::span scalars = rest.first(std::min<size_t>(rest.size(), components_.InType(load[0])));
  Note(code, scalars, output.last_line, reporter);
  for (const Scalar& scalar : scalars) code.Statement(spv::OpStore, {scalar.label, code.Constant(kSet)});
}

void HeldOutputs::Discard(Builder& code) const {
  for (const auto& [id, output] : outputs_) {
    for (const Scalar& scalar : output.scalars)
      code.Statement(spv::OpStore, {scalar.label, code.Constant(kSet)});
  }
}

void HeldOutputs::NoteAtExit(Reporter& reporter) const {
  if (outputs_.empty()) return;
  FunctionBuilder code(editor_, {});
  for (const auto& [id, output] : outputs_) Note(code, output.scalars, output.last_line, reporter);
  editor_.RunAtExit(code.Finish());
}

void HeldOutputs::Note(Builder& code, std::span<const Scalar> scalars, uint32_t last_line,
                       Reporter& reporter) {
  Id least = code.Constant(kSet);
  Id line = code.Constant(0);
  for (const Scalar& scalar : scalars) {
    const Id label = code.Uint(spv::OpLoad, {scalar.label});
    line = code.Uint(spv::OpSelect, {code.Bool(spv::OpULessThan, {label, least}),
                                     code.Uint(spv::OpLoad, {scalar.line}), line});
    least = Least(code, least, label);
  }
  reporter.NoteEffect(code, least, last_line, line);
}

}  // namespace shaderlog::spirv::uninit
