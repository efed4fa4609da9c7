#include "lib/spirv/probes/guard.h"

#include "lib/spirv/probes/message.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace {

// Whether a type is only for storage, so that no function may take or return it.
bool IsStorageOnly(const Module& module, ArgumentType type) {
  if (type.kind == ScalarKind::kOpaque || type.bits >= 32) return false;
  return !module.HasCapability(type.kind == ScalarKind::kFloat ? spv::CapabilityFloat16
                               : type.bits == 16               ? spv::CapabilityInt16
                                                               : spv::CapabilityInt8);
}

// Returns the type that a load, a store or an atomic reads or writes.
Instruction DataTypeOf(const Module& module, Instruction access) {
  if (access.op() == spv::OpStore) return module.TypeOf(access[1]);
  return access.op() == spv::OpAtomicStore ? module.TypeOf(access[3]) : module.Definition(access[0]);
}

// Moves one access into a new function, which performs it only if its first argument is true. Few pointers
// may be passed to a function, so the function derives the pointer anew.
class Outliner {
 public:
  Outliner(Editor& editor, Instruction access, Id pointer, Id is_allowed)
      : editor_(editor),
        module_(editor.module()),
        access_(access),
        derivation_(DerivationOf(module_, pointer)),
        result_(ValueOf(module_, access)),
        data_type_(DataTypeOf(module_, access)),
        call_(editor),
        parameter_types_{editor.Bool()},
        arguments_{is_allowed} {
    if (const ArgumentType data = ArgumentTypeOf(module_, data_type_); IsStorageOnly(module_, data))
      widening_.emplace(editor, data);
  }

  Words Outline() {
    Id previous = 0;
    for (const Instruction step : derivation_) {
      for (const Id operand : step.From(2)) {
        if (operand != previous) Pass(operand);
      }
      previous = step[1];
    }
    if (access_.op() == spv::OpStore && widening_) {
      PassAs(access_[1], call_.Value(widening_->op, widening_->type, {access_[1]}), widening_->type);
    } else {
      for (const Id operand : ValueOperands()) Pass(operand);
    }

    const Id result_type = !result_ ? editor_.Void() : widening_ ? widening_->type : access_[0];
    const Id function = GenerateFunction(result_type);
    const Id returned = result_ && !widening_ ? *result_ : editor_.NewId();
    call_.Statement(spv::OpFunctionCall, {result_type, returned, function}, arguments_);
    if (result_ && widening_) call_.Statement(widening_->op, {access_[0], *result_, returned});
    return call_.Take();
  }

 private:
  std::span<const uint32_t> AfterPointer() const { return access_.From(result_ ? 3 : 1); }
  // Returns the operands that must be passed to the function. The others are literals and constants.
  std::span<const Id> ValueOperands() const {
    if (access_.op() == spv::OpLoad) return {};
    return access_.op() == spv::OpStore ? access_.From(1, 1).first(1) : AfterPointer();
  }

  void Pass(Id id) {
    if (!module_.IsGlobal(id) && !parameter_of_.contains(id)) PassAs(id, id, module_.Definition(id)[0]);
  }

  void PassAs(Id original, Id argument, Id type) {
    parameter_of_[original] = arguments_.size();
    arguments_.push_back(argument);
    parameter_types_.push_back(type);
  }

  Id Inside(const FunctionBuilder& code, Id id) const {
    const auto passed = parameter_of_.find(id);
    return passed == parameter_of_.end() ? id : code.parameters()[passed->second];
  }

  Id GenerateFunction(Id result_type) {
    FunctionBuilder code(editor_, parameter_types_, result_type);
    DecorateParameters(code);
    const Id is_allowed = code.parameters()[0];
    if (result_) {
      const Id zero = editor_.Null(result_type);
      return code.Finish(code.Choose(
          is_allowed, [&] { return *EmitAccess(code); }, zero, result_type));
    }
    code.If(is_allowed, [&] { EmitAccess(code); });
    return code.Finish();
  }

  void DecorateParameters(const FunctionBuilder& code) const {
    for (const auto& [original, index] : parameter_of_) {
      const Id parameter = code.parameters()[index];
      const Instruction type = module_.TypeOf(original);
      if (IsPointerType(type) && type[1] == spv::StorageClassPhysicalStorageBuffer)
        editor_.Decorate(parameter, spv::DecorationAliased);
      if (module_.Decoration(original, spv::DecorationNonUniform))
        editor_.Decorate(parameter, spv::DecorationNonUniform);
    }
  }

  Id EmitPointer(FunctionBuilder& code) const {
    Id original = 0;
    Id copy = 0;
    for (const Instruction step : derivation_) {
      Words operands;
      for (const Id operand : step.From(2))
        operands.push_back(operand == original ? copy : Inside(code, operand));
      original = step[1];
      copy = code.Value(step.op(), step[0], {}, operands);
      for (const Instruction annotation : module_.Annotations(original))
        Emit(editor_.additions(Part::kAnnotations), annotation.op(), {copy}, annotation.From(1));
    }
    return copy;
  }

  std::optional<Id> EmitAccess(FunctionBuilder& code) const {
    const Id pointer = EmitPointer(code);
    Words operands(AfterPointer().begin(), AfterPointer().end());
    for (size_t i = 0; i < ValueOperands().size(); ++i) operands[i] = Inside(code, operands[i]);
    if (result_) {
      const Id result = code.Value(access_.op(), access_[0], {pointer}, operands);
      return widening_ ? code.Value(widening_->op, widening_->type, {result}) : result;
    }
    if (widening_) operands.at(0) = code.Value(widening_->op, data_type_[0], {operands.at(0)});
    code.Statement(access_.op(), {pointer}, operands);
    return std::nullopt;
  }

  Editor& editor_;
  const Module& module_;
  Instruction access_;
  std::vector<Instruction> derivation_;
  std::optional<Id> result_;
  Instruction data_type_;
  std::optional<Widening> widening_;
  Builder call_;
  std::vector<Id> parameter_types_, arguments_;
  std::map<Id, size_t> parameter_of_;  // Maps an id in the caller to a parameter's index.
};

}  // namespace

void Guard(Editor& editor, Instruction instruction, Id is_allowed) {
  const Module& module = editor.module();
  const std::vector<Access> accesses = AccessesOf(module, instruction);
  if (accesses.size() != 1 || !accesses[0].IsExact()) return;
  const Id pointer = accesses[0].pointer;
  if (module.TypeOf(pointer)[1] == spv::StorageClassPushConstant ||
      !IsPlainData(module, DataTypeOf(module, instruction)))
    return;
  editor.Replace(instruction, Outliner(editor, instruction, pointer, is_allowed).Outline());
}

}  // namespace shaderlog::spirv
