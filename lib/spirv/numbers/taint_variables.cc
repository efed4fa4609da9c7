#include "lib/spirv/numbers/taint_variables.h"

#include <utility>

namespace shaderlog::spirv::numbers {
namespace {

Taint WordsOfPart(const TaintLayout::Part& part, const std::function<Id(size_t)>& get) {
  Taint taint;
  while (taint.size() < part.size) taint.push_back(get(part.offset + taint.size()));
  return taint;
}

}  // namespace

void Selection::Narrow(uint32_t index) {
  for (Choice& choice : choices_) choice.part = layout_.PartOf(choice.part, index);
}

void Selection::Narrow(Builder& code, Id index) {
  const std::optional<uint32_t> constant = code.editor().module().Constant(index);
  const uint32_t parts = layout_.SeparateParts(choices_.front().part);
  if (constant || parts <= 1) return Narrow(constant.value_or(0));
  const Id word = EmitIndex(code, index);
  const std::vector<Choice> wholes = std::exchange(choices_, {});
  for (uint32_t i = 0; i < parts; ++i) {
    const Id is_chosen = code.Bool(spv::OpIEqual, {word, code.Constant(i)});
    for (const Choice& whole : wholes) {
      choices_.push_back({layout_.PartOf(whole.part, i), whole.conditions});
      choices_.back().conditions.push_back(is_chosen);
    }
  }
}

Taint Selection::EmitRead(TaintBuilder& code, const std::function<Id(size_t)>& get) const {
  Taint taint = WordsOfPart(choices_.front().part, get);
  for (const Choice& choice : std::span(choices_).subspan(1)) {
    const Taint other = WordsOfPart(choice.part, get);
    taint = EmitChoice(code, std::array{code.All(choice.conditions)}, other, taint);
  }
  return taint;
}

void Selection::EmitWrite(TaintBuilder& code, const Taint& taint, const std::function<Id(size_t)>& get,
                          const std::function<void(size_t, Id)>& set) const {
  if (is_shared() && IsClean(taint)) return;
  for (const auto& [part, conditions] : choices_) {
    Taint written = EmitResized(code, taint, part.size);
    if (part.is_shared || !conditions.empty()) {
      const Taint old = WordsOfPart(part, get);
      if (part.is_shared) written = EmitUnion(code, std::array{old, written}, part.size);
      if (!conditions.empty()) written = EmitChoice(code, std::array{code.All(conditions)}, written, old);
    }
    for (size_t i = 0; i < part.size; ++i) set(part.offset + i, written[i]);
  }
}

Taint TaintVariables::EmitRead(TaintBuilder& code, Id owner, Instruction type, const Selection& selection) {
  return selection.EmitRead(
      code, [&](size_t word) { return code.Uint(spv::OpLoad, {EmitPointer(code, owner, type, word)}); });
}

void TaintVariables::EmitWrite(TaintBuilder& code, Id owner, Instruction type, const Selection& selection,
                               const Taint& taint) {
  selection.EmitWrite(
      code, taint,
      [&](size_t word) { return code.Uint(spv::OpLoad, {EmitPointer(code, owner, type, word)}); },
      [&](size_t word, Id tags) {
        code.Statement(spv::OpStore, {EmitPointer(code, owner, type, word), WordOfTaint(code, tags)});
      });
}

// Every index is a constant, so drivers keep the words in registers.
Id TaintVariables::EmitPointer(Builder& code, Id owner, Instruction type, size_t word) {
  const Id uint = editor_.Uint();
  const auto size = static_cast<uint32_t>(layout_.Whole(type).size);
  Id& variable = variables_[owner];
  if (variable == 0)
    variable =
        editor_.AddPrivate(size == 1 ? uint : editor_.Type(spv::OpTypeArray, {uint, code.Constant(size)}));
  if (size == 1) return variable;
  const Id pointer = editor_.Pointer(spv::StorageClassPrivate, uint);
  return code.Value(spv::OpAccessChain, pointer, {variable, code.Constant(static_cast<uint32_t>(word))});
}

}  // namespace shaderlog::spirv::numbers
