#pragma once

#include <functional>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include "lib/spirv/editor.h"

namespace shaderlog::spirv {

// Emits a sequence of instructions that stays within one block. The editor must outlive it.
//
// C++ leaves the order of a call's arguments unspecified, but evaluates a braced list in order. The output
// must not depend on the compiler, so at most one argument of a call may emit code, apart from the elements
// of a braced list.
class Builder {
 public:
  explicit Builder(Editor& editor) : editor_(editor) {}

  Editor& editor() const { return editor_; }
  Words Take() { return std::exchange(words_, {}); }

  // Emits an instruction that has a result, and returns the result's id.
  Id Value(spv::Op op, Id type, std::initializer_list<uint32_t> operands,
           std::span<const uint32_t> more = {});
  void Statement(spv::Op op, std::initializer_list<uint32_t> operands, std::span<const uint32_t> more = {}) {
    Emit(words_, op, operands, more);
  }

  // Adds to a variable that holds a 32-bit unsigned integer.
  void AddTo(Id counter, Id amount);
  // Calls a function that returns nothing.
  void Call(Id function, std::initializer_list<Id> arguments = {}, std::span<const Id> more = {});
  void Append(const Words& code) { words_.insert(words_.end(), code.begin(), code.end()); }

  // These are Value for a 32-bit unsigned integer, and for a boolean.
  Id Uint(spv::Op op, std::initializer_list<uint32_t> operands) {
    return Value(op, editor_.Uint(), operands);
  }
  Id Bool(spv::Op op, std::initializer_list<uint32_t> operands) {
    return Value(op, editor_.Bool(), operands);
  }
  Id Constant(uint32_t value) { return editor_.Constant(value); }
  Id IsZero(Id word) { return Bool(spv::OpIEqual, {word, Constant(0)}); }
  Id Not(Id condition) { return Bool(spv::OpLogicalNot, {condition}); }
  // These fold booleans with && and ||. For no conditions, All gives true and Any gives false.
  Id All(std::span<const Id> conditions) { return Fold(spv::OpLogicalAnd, conditions, editor_.True()); }
  Id Any(std::span<const Id> conditions) {
    return Fold(spv::OpLogicalOr, conditions, editor_.Null(editor_.Bool()));
  }
  // Emits a test of whether a 32-bit unsigned integer has any of these bits.
  Id HasAny(Id word, uint32_t bits);
  // Emits `words[index]`, for 32-bit unsigned integers, as a tree of selects. Lavapipe compiles that far
  // faster than an array. A word that is never picked may be the id 0.
  Id Pick(Id index, std::vector<Id> words);
  // Extracts the components of a scalar or a vector. `scalar` is their type.
  std::vector<Id> Components(Id value, Id scalar, uint32_t count);
  // Extracts the bits of a scalar or a vector of type `type`, as `count` 32-bit unsigned integers.
  std::vector<Id> BitsOf(Id value, Id type, uint32_t count);
  // The inverse of BitsOf.
  Id FromBits(Id type, std::span<const Id> words);

 private:
  Id Fold(spv::Op op, std::span<const Id> conditions, Id of_none);

  Editor& editor_;
  Words words_;
};

// Emits a new function, with structured control flow. The module gains it when Finish is called.
class FunctionBuilder : public Builder {
 public:
  FunctionBuilder(Editor& editor, std::span<const Id> parameter_types)
      : FunctionBuilder(editor, parameter_types, editor.Void()) {}
  FunctionBuilder(Editor& editor, std::span<const Id> parameter_types, Id result_type);

  std::span<const Id> parameters() const { return parameters_; }

  void If(Id condition, const std::function<void()>& then);
  // Emits `condition ? then() : otherwise`, and runs the code of `then` only where the condition holds. Both
  // values have `type`, which is a 32-bit unsigned integer by default.
  Id Choose(Id condition, const std::function<Id()>& then, Id otherwise, std::optional<Id> type = {});

  // Emits a loop of `rounds` rounds, at least one. Its state is some 32-bit unsigned integers. `next` emits
  // the state after a round from the state before it, and must stay within one block. Returns the last state.
  std::vector<Id> Repeat(uint32_t rounds, std::span<const Id> first,
                         const std::function<std::vector<Id>(std::span<const Id>)>& next);

  // Emits a loop that runs the code of `body` with each number below `rounds`, which must be at least 1.
  void For(Id rounds, const std::function<void(Id)>& body);

  // Adds the function to the module, and returns its id.
  Id Finish(std::optional<Id> result = {});

 private:
  void BeginBlock(Id label);

  Id id_;
  std::vector<Id> parameters_;
  Id block_ = 0;
};

}  // namespace shaderlog::spirv
