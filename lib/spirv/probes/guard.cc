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

// Moves one access into a new function, which performs it only if its first argument is true.
class Outliner {
 public:
  Outliner(Editor& editor, Instruction access, Id pointer, const PointerPath& path, Id is_allowed)
      : editor_(editor),
        module_(editor.module()),
        access_(access),
        pointer_(pointer),
        path_(path),
        result_(ValueOf(module_, access)),
        data_type_(PointeeOf(module_, pointer)),
        call_(editor),
        parameter_types_{editor.Bool()},
        arguments_{is_allowed} {
    if (const ArgumentType data = ArgumentTypeOf(module_, data_type_); IsStorageOnly(module_, data))
      widening_.emplace(editor, data);
  }

  Words Outline() {
    Pass(path_.root);
    for (const PointerPath::Link& link : path_.links) Pass(link.index);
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
    if (path_.storage == spv::StorageClassPhysicalStorageBuffer && !module_.IsGlobal(path_.root))
      editor_.Decorate(Inside(code, path_.root), spv::DecorationAliased);
    const Id is_allowed = code.parameters()[0];
    if (result_) {
      const Id zero = editor_.Null(result_type);
      return code.Finish(code.Choose(
          is_allowed, [&] { return *EmitAccess(code); }, zero, result_type));
    }
    code.If(is_allowed, [&] { EmitAccess(code); });
    return code.Finish();
  }

  Id EmitPointer(FunctionBuilder& code) const {
    Words indices;
    for (const PointerPath::Link& link : path_.links) indices.push_back(Inside(code, link.index));
    const Id pointer =
        code.Value(spv::OpAccessChain, module_.Definition(pointer_)[0], {Inside(code, path_.root)}, indices);
    if (path_.is_non_uniform) {
      editor_.Decorate(pointer, spv::DecorationNonUniform);
      if (!module_.IsGlobal(path_.links[0].index)) editor_.Decorate(indices[0], spv::DecorationNonUniform);
    }
    return pointer;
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
  Id pointer_;
  const PointerPath& path_;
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
  if (accesses.size() != 1 || accesses[0].kind == Access::kOther) return;
  const Id pointer = accesses[0].pointer;
  const PointerPath path(module, pointer);
  if (path.storage == spv::StorageClassPushConstant || !IsPlainData(module, PointeeOf(module, pointer)))
    return;
  editor.Replace(instruction, Outliner(editor, instruction, pointer, path, is_allowed).Outline());
}

}  // namespace shaderlog::spirv
