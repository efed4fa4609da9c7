#include "spirv/builder.h"

namespace shaderlog::spirv {

Id Builder::Value(spv::Op op, Id type, std::initializer_list<uint32_t> operands,
                  std::span<const uint32_t> more) {
  const Id result = editor_.NewId();
  Words all(operands);
  all.insert(all.end(), more.begin(), more.end());
  Statement(op, {type, result}, all);
  return result;
}

Id Builder::HasAny(Id word, uint32_t bits) {
  return Bool(spv::OpINotEqual, {Uint(spv::OpBitwiseAnd, {word, Constant(bits)}), Constant(0)});
}

std::vector<Id> Builder::Components(Id value, Id scalar, uint32_t count) {
  if (count == 1) return {value};
  std::vector<Id> components;
  for (uint32_t i = 0; i < count; ++i)
    components.push_back(Value(spv::OpCompositeExtract, scalar, {value, i}));
  return components;
}

std::vector<Id> Builder::BitsOf(Id value, Id type, uint32_t count) {
  const Id uint = editor_.Uint();
  const Id words = editor_.Vector(uint, count);
  return Components(type == words ? value : Value(spv::OpBitcast, words, {value}), uint, count);
}

FunctionBuilder::FunctionBuilder(Editor& editor, std::span<const Id> parameter_types) : Builder(editor) {
  const Id nothing = editor.Void();
  const Id type = editor.Type(spv::OpTypeFunction, {nothing}, parameter_types);
  id_ = Value(spv::OpFunction, nothing, {spv::FunctionControlMaskNone, type});
  for (const Id parameter : parameter_types)
    parameters_.push_back(Value(spv::OpFunctionParameter, parameter, {}));
  BeginBlock(editor.NewId());
}

void FunctionBuilder::If(Id condition, const std::function<void()>& then) {
  const Id body = editor().NewId();
  const Id merge = editor().NewId();
  Statement(spv::OpSelectionMerge, {merge, spv::SelectionControlMaskNone});
  Statement(spv::OpBranchConditional, {condition, body, merge});
  BeginBlock(body);
  then();
  Statement(spv::OpBranch, {merge});
  BeginBlock(merge);
}

Id FunctionBuilder::Choose(Id condition, const std::function<Id()>& then, Id otherwise) {
  const Id before = block_;
  Id chosen = 0;
  Id chosen_in = 0;
  If(condition, [&] {
    chosen = then();
    chosen_in = block_;
  });
  return Uint(spv::OpPhi, {chosen, chosen_in, otherwise, before});
}

Id FunctionBuilder::Finish() {
  Statement(spv::OpReturn, {});
  Statement(spv::OpFunctionEnd, {});
  const Words words = Take();
  Words& functions = editor().additions(Part::kFunctions);
  functions.insert(functions.end(), words.begin(), words.end());
  return id_;
}

void FunctionBuilder::BeginBlock(Id label) {
  Statement(spv::OpLabel, {label});
  block_ = label;
}

}  // namespace shaderlog::spirv
