#include "lib/spirv/builder.h"

#include <algorithm>

namespace shaderlog::spirv {

Id Builder::Value(spv::Op op, Id type, std::initializer_list<uint32_t> operands,
                  std::span<const uint32_t> more) {
  const Id result = editor_.NewId();
  Words all(operands);
  all.insert(all.end(), more.begin(), more.end());
  Statement(op, {type, result}, all);
  return result;
}

void Builder::AddTo(Id counter, Id amount) {
  Statement(spv::OpStore, {counter, Uint(spv::OpIAdd, {Uint(spv::OpLoad, {counter}), amount})});
}

void Builder::Call(Id function, std::initializer_list<Id> arguments, std::span<const Id> more) {
  Words all(arguments);
  all.insert(all.end(), more.begin(), more.end());
  Value(spv::OpFunctionCall, editor_.Void(), {function}, all);
}

Id Builder::HasAny(Id word, uint32_t bits) {
  return Bool(spv::OpINotEqual, {Uint(spv::OpBitwiseAnd, {word, Constant(bits)}), Constant(0)});
}

Id Builder::Pick(Id index, std::vector<Id> words) {
  for (uint32_t bit = 1; words.size() > 1; bit *= 2) {
    const Id is_odd = HasAny(index, bit);
    std::vector<Id> picked;
    for (size_t i = 0; i < words.size(); i += 2) {
      const Id even = words[i];
      const Id odd = i + 1 < words.size() ? words[i + 1] : 0;
      const bool is_choice = even != 0 && odd != 0 && even != odd;
      picked.push_back(is_choice ? Uint(spv::OpSelect, {is_odd, odd, even}) : std::max(even, odd));
    }
    words = std::move(picked);
  }
  return words.front();
}

Id Builder::Fold(spv::Op op, std::span<const Id> conditions, Id of_none) {
  if (conditions.empty()) return of_none;
  Id folded = conditions.front();
  for (const Id condition : conditions.subspan(1)) folded = Bool(op, {folded, condition});
  return folded;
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

Id Builder::FromBits(Id type, std::span<const Id> words) {
  const Id vector = editor_.Vector(editor_.Uint(), static_cast<uint32_t>(words.size()));
  const Id bits = words.size() == 1 ? words.front() : Value(spv::OpCompositeConstruct, vector, {}, words);
  return type == vector ? bits : Value(spv::OpBitcast, type, {bits});
}

FunctionBuilder::FunctionBuilder(Editor& editor, std::span<const Id> parameter_types, Id result_type)
    : Builder(editor) {
  const Id type = editor.Type(spv::OpTypeFunction, {result_type}, parameter_types);
  id_ = Value(spv::OpFunction, result_type, {spv::FunctionControlMaskNone, type});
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

Id FunctionBuilder::Choose(Id condition, const std::function<Id()>& then, Id otherwise,
                           std::optional<Id> type) {
  const Id before = block_;
  Id chosen = 0;
  Id chosen_in = 0;
  If(condition, [&] {
    chosen = then();
    chosen_in = block_;
  });
  return Value(spv::OpPhi, type ? *type : editor().Uint(), {chosen, chosen_in, otherwise, before});
}

std::vector<Id> FunctionBuilder::Repeat(uint32_t rounds, std::span<const Id> first,
                                        const std::function<std::vector<Id>(std::span<const Id>)>& next) {
  const Id before = block_;
  const Id header = editor().NewId();
  const Id body = editor().NewId();
  const Id merge = editor().NewId();
  Statement(spv::OpBranch, {header});
  BeginBlock(header);
  // The phis come ahead of the body, so the ids of its results are chosen here.
  const Id next_round = editor().NewId();
  const Id round = Uint(spv::OpPhi, {Constant(0), before, next_round, body});
  std::vector<Id> state, results;
  for (const Id word : first) {
    results.push_back(editor().NewId());
    state.push_back(Uint(spv::OpPhi, {word, before, results.back(), body}));
  }
  Statement(spv::OpLoopMerge, {merge, body, spv::LoopControlDontUnrollMask});
  Statement(spv::OpBranch, {body});
  BeginBlock(body);
  state = next(state);
  for (size_t i = 0; i < results.size(); ++i)
    Statement(spv::OpCopyObject, {editor().Uint(), results[i], state[i]});
  Statement(spv::OpIAdd, {editor().Uint(), next_round, round, Constant(1)});
  Statement(spv::OpBranchConditional,
            {Bool(spv::OpULessThan, {next_round, Constant(rounds)}), header, merge});
  BeginBlock(merge);
  return results;
}

void FunctionBuilder::For(Id rounds, const std::function<void(Id)>& body) {
  const Id before = block_;
  const Id header = editor().NewId();
  const Id first = editor().NewId();
  const Id latch = editor().NewId();
  const Id merge = editor().NewId();
  const Id next_round = editor().NewId();
  Statement(spv::OpBranch, {header});
  BeginBlock(header);
  const Id round = Uint(spv::OpPhi, {Constant(0), before, next_round, latch});
  Statement(spv::OpLoopMerge, {merge, latch, spv::LoopControlDontUnrollMask});
  Statement(spv::OpBranch, {first});
  BeginBlock(first);
  body(round);
  Statement(spv::OpIAdd, {editor().Uint(), next_round, round, Constant(1)});
  Statement(spv::OpBranchConditional, {Bool(spv::OpULessThan, {next_round, rounds}), latch, merge});
  BeginBlock(latch);
  Statement(spv::OpBranch, {header});
  BeginBlock(merge);
}

Id FunctionBuilder::Finish(std::optional<Id> result) {
  if (result) {
    Statement(spv::OpReturnValue, {*result});
  } else {
    Statement(spv::OpReturn, {});
  }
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
