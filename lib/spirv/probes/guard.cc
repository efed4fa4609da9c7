#include "lib/spirv/probes/guard.h"

#include <algorithm>
#include <bit>

#include "lib/spirv/probes/byte_range.h"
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

bool LoadsMatrix(spv::Op op) {
  return op == spv::OpCooperativeMatrixLoadKHR || op == spv::OpCooperativeMatrixLoadNV;
}
bool StoresMatrix(spv::Op op) {
  return op == spv::OpCooperativeMatrixStoreKHR || op == spv::OpCooperativeMatrixStoreNV;
}

// Whether a type consists of plain data and device addresses. `budget` limits how many parts may hold the
// latter.
bool IsDataWithAddresses(const Module& module, Instruction type, uint32_t& budget) {
  if (IsPlainData(module, type)) return true;
  if (budget == 0) return false;
  --budget;
  const auto is_data = [&](Id part) { return IsDataWithAddresses(module, module.Definition(part), budget); };
  if (type.op() == spv::OpTypeStruct) return std::ranges::all_of(type.From(1), is_data);
  if (type.op() == spv::OpTypeArray)
    return FixedLength(module, type).value_or(~0U) <= budget && is_data(type[1]);
  return ArgumentTypeOf(module, type).kind == ScalarKind::kPointer;
}

// SPIR-V has no null constant of a type that holds a device address.
Id EmitZeroOf(Builder& code, Id type_id) {
  Editor& editor = code.editor();
  const std::optional<Instruction> type = editor.module().FindDefinition(type_id);
  if (!type || IsPlainData(editor.module(), *type)) return editor.Null(type_id);
  if (IsPointerType(*type))
    return code.Value(spv::OpBitcast, type_id, {editor.Null(editor.Vector(editor.Uint(), 2))});
  Words parts;
  if (type->op() == spv::OpTypeStruct) {
    for (const Id member : type->From(1)) parts.push_back(EmitZeroOf(code, member));
  } else if (type->op() == spv::OpTypeArray) {
    parts.assign(FixedLength(editor.module(), *type).value_or(0), EmitZeroOf(code, (*type)[1]));
  } else {
    parts = {editor.Null((*type)[1])};  // A cooperative matrix is made from one scalar.
  }
  return code.Value(spv::OpCompositeConstruct, type_id, {}, parts);
}

// Returns the type that a load, a store or an atomic reads or writes.
Instruction DataTypeOf(const Module& module, Instruction access) {
  if (access.op() == spv::OpStore || StoresMatrix(access.op())) return module.TypeOf(access[1]);
  return access.op() == spv::OpAtomicStore ? module.TypeOf(access[3]) : module.Definition(access[0]);
}

// Whether it is a load or a store whose last operands start with an Aligned mask and its number.
bool HasAlignment(Instruction access) {
  if (access.op() != spv::OpLoad && access.op() != spv::OpStore) return false;
  const std::span operands = access.From(access.op() == spv::OpLoad ? 3 : 2);
  return operands.size() >= 2 && (operands[0] & spv::MemoryAccessAlignedMask) != 0;
}

// Moves one access into a new function, which performs it only if its first argument is true. Few pointers
// may be passed to a function, so the function derives the pointer anew.
class Outliner {
 public:
  Outliner(Editor& editor, const PushBlock& push_block, Instruction access, Id pointer, Id is_allowed)
      : editor_(editor),
        module_(editor.module()),
        push_block_(push_block),
        access_(access),
        pointer_(pointer),
        derivation_(DerivationOf(module_, pointer)),
        result_(ValueOf(module_, access)),
        data_type_(DataTypeOf(module_, access)),
        call_(editor),
        parameter_types_{editor.Bool()},
        arguments_{is_allowed} {
    const ArgumentType data = ArgumentTypeOf(module_, data_type_);
    if (IsStorageOnly(module_, data)) {
      const Widening widening(editor, data);
      carrier_ = {widening.op, widening.type};
    } else if (result_ && data.kind == ScalarKind::kPointer) {
      carrier_ = {spv::OpBitcast, editor.Vector(editor.Uint(), 2)};
    }
  }

  Words Outline(std::span<const Id> safe_indices) {
    const PointerPath path(module_, pointer_);
    if (!safe_indices.empty() && IsArrayOfBlocks(module_, path.links.at(0).container)) {
      const Id index = path.links[0].index;
      if (safe_indices[0] != index) PassDescriptorIndex(index, safe_indices[0]);
    }
    if (derivation_.empty()) Pass(pointer_);
    Id previous = 0;
    for (const Instruction step : derivation_) {
      for (const Id operand : step.From(2)) {
        if (operand != previous) Pass(operand);
      }
      previous = step[1];
    }
    if (access_.op() == spv::OpStore && carrier_) {
      PassAs(access_[1], call_.Value(carrier_->op, carrier_->type, {access_[1]}), carrier_->type);
    } else {
      for (const Id operand : ValueOperands()) Pass(operand);
    }

    const Id result_type = !result_ ? editor_.Void() : carrier_ ? carrier_->type : access_[0];
    const Id function = GenerateFunction(result_type);
    const Id returned = result_ && !carrier_ ? *result_ : editor_.NewId();
    call_.Statement(spv::OpFunctionCall, {result_type, returned, function}, arguments_);
    if (result_ && carrier_) call_.Statement(carrier_->op, {access_[0], *result_, returned});
    return call_.Take();
  }

 private:
  // The type as which the data passes to or from the function, and the conversion either way.
  struct Carrier {
    spv::Op op;
    Id type;
  };

  std::span<const uint32_t> AfterPointer() const { return access_.From(result_ ? 3 : 1); }
  // Returns the operands that must be passed to the function. The others are literals and constants.
  std::span<const Id> ValueOperands() const {
    if (access_.op() == spv::OpLoad) return {};
    if (LoadsMatrix(access_.op())) return access_.From(3, 2).first(2);
    if (StoresMatrix(access_.op())) return access_.From(1, 3).first(3);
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

  // It goes by its place in the chain, since a constant index may have the same id as a member's number.
  void PassDescriptorIndex(Id original, Id safe) {
    descriptor_index_ = {original, arguments_.size()};
    arguments_.push_back(safe);
    parameter_types_.push_back(module_.Definition(original)[0]);
  }

  bool IsAddressed() const { return module_.TypeOf(pointer_)[1] == spv::StorageClassPhysicalStorageBuffer; }
  Id Root() const { return RootOf(module_, pointer_); }

  // Where the access isn't allowed, moves the root so that the pointer leads to the slot. Replacing the
  // pointer itself would lose the layout of a matrix.
  Id EmitHarmlessRoot(FunctionBuilder& code, Id is_allowed) const {
    const auto words_of = [&](Id pointer, Id original) {
      return code.BitsOf(pointer, module_.Definition(original)[0], 2);
    };
    const std::vector<Id> root = words_of(Inside(code, Root()), Root());
    const std::vector<Id> pointer = words_of(EmitPointer(code), pointer_);
    const std::vector<Id> slot = code.Components(push_block_.LoadSlotAddress(code), editor_.Uint(), 2);
    const auto subtract = [&](std::span<const Id> a, std::span<const Id> b) {
      const Id borrow = code.Uint(
          spv::OpSelect, {code.Bool(spv::OpULessThan, {a[0], b[0]}), code.Constant(1), code.Constant(0)});
      return std::array{code.Uint(spv::OpISub, {a[0], b[0]}),
                        code.Uint(spv::OpISub, {code.Uint(spv::OpISub, {a[1], b[1]}), borrow})};
    };
    const std::array<Id, 2> moved = subtract(slot, subtract(pointer, root));
    return code.FromBits(module_.Definition(Root())[0],
                         std::array{code.Uint(spv::OpSelect, {is_allowed, root[0], moved[0]}),
                                    code.Uint(spv::OpSelect, {is_allowed, root[1], moved[1]})});
  }

  Id Inside(const FunctionBuilder& code, Id id) const {
    if (harmless_root_ != 0 && id == Root()) return harmless_root_;
    const auto passed = parameter_of_.find(id);
    return passed == parameter_of_.end() ? id : code.parameters()[passed->second];
  }

  Id GenerateFunction(Id result_type) {
    FunctionBuilder code(editor_, parameter_types_, result_type);
    DecorateParameters(code);
    const Id is_allowed = code.parameters()[0];
    if (result_) {
      if (access_.op() == spv::OpLoad && IsAddressed()) harmless_root_ = EmitHarmlessRoot(code, is_allowed);
      const Id zero = EmitZeroOf(code, result_type);
      return code.Finish(code.Choose(
          is_allowed, [&] { return *EmitAccess(code); }, zero, result_type));
    }
    code.If(is_allowed, [&] { EmitAccess(code); });
    return code.Finish();
  }

  void DecorateParameters(const FunctionBuilder& code) const {
    std::vector<std::pair<Id, size_t>> passed(parameter_of_.begin(), parameter_of_.end());
    if (descriptor_index_) passed.push_back(*descriptor_index_);
    for (const auto& [original, index] : passed) {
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
    Id copy = Inside(code, pointer_);
    std::optional<std::pair<Id, size_t>> descriptor_index = descriptor_index_;
    for (const Instruction step : derivation_) {
      Words operands;
      for (const Id operand : step.From(2))
        operands.push_back(operand == original ? copy : Inside(code, operand));
      const size_t indices = ChainOf(step).value_or(Chain()).indices.size();
      if (descriptor_index && indices != 0) {
        operands[operands.size() - indices] = code.parameters()[descriptor_index->second];
        descriptor_index.reset();
      }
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
    if (HasAlignment(access_) && IsAddressed())
      operands.at(ValueOperands().size() + 1) = AlignmentOfAccess(module_, access_).needed;
    if (result_) {
      const Id result = code.Value(access_.op(), access_[0], {pointer}, operands);
      // Some compilers mark only the result, and drivers allow for that.
      if (module_.Decoration(*result_, spv::DecorationNonUniform))
        editor_.Decorate(result, spv::DecorationNonUniform);
      return carrier_ ? code.Value(carrier_->op, carrier_->type, {result}) : result;
    }
    if (carrier_) operands.at(0) = code.Value(carrier_->op, data_type_[0], {operands.at(0)});
    code.Statement(access_.op(), {pointer}, operands);
    return std::nullopt;
  }

  Editor& editor_;
  const Module& module_;
  const PushBlock& push_block_;
  Instruction access_;
  Id pointer_;
  std::vector<Instruction> derivation_;
  std::optional<Id> result_;
  Instruction data_type_;
  std::optional<Carrier> carrier_;
  Id harmless_root_ = 0;
  Builder call_;
  std::vector<Id> parameter_types_, arguments_;
  std::optional<std::pair<Id, size_t>> descriptor_index_;  // Its original id, and its parameter's index.
  std::map<Id, size_t> parameter_of_;                      // Maps an id in the caller to a parameter's index.
};

// Whether a load with its safe indices reads memory that is surely there. No range is empty, so the very
// start of a buffer counts.
bool IsHarmlessLoad(const Module& module, Instruction access, std::span<const Id> safe_indices) {
  if (access.op() != spv::OpLoad) return false;
  const ArgumentType type = ArgumentTypeOf(module, module.Definition(access[0]));
  if (type.kind >= ScalarKind::kPointer || IsStorageOnly(module, type)) return false;
  const PointerPath path(module, access[2]);
  if (path.storage == spv::StorageClassFunction || path.storage == spv::StorageClassPrivate ||
      path.storage == spv::StorageClassWorkgroup)
    return true;
  if (!module.Decoration(path.root, spv::DecorationBinding) || path.links.size() != 2 ||
      safe_indices.size() != 2 || safe_indices[1] == path.links[1].index || !FillsElement(module, path))
    return false;
  const auto [block, member] = path.links[0];
  return module.MemberDecoration(block[0], module.Constant(member).value_or(0), spv::DecorationOffset) == 0;
}

// This needs neither a call nor a branch, so it is far quicker to compile.
Words LoadOrZero(Editor& editor, Instruction load, Id is_allowed) {
  Builder code(editor);
  const Id loaded = code.Value(spv::OpLoad, load[0], {}, load.From(2));
  if (const Instruction type = editor.module().Definition(load[0]); type.op() == spv::OpTypeVector)
    is_allowed = code.Value(spv::OpCompositeConstruct, editor.Vector(editor.Bool(), type[2]), {},
                            Words(type[2], is_allowed));
  code.Statement(spv::OpSelect, {load[0], load[1], is_allowed, loaded, editor.Null(load[0])});
  return code.Take();
}

}  // namespace

void Guard(Editor& editor, const PushBlock& push_block, Instruction instruction, Id is_allowed,
           std::span<const Id> safe_indices) {
  const Module& module = editor.module();
  if (!CanGuard(module, instruction)) return;
  const Id pointer = AccessesOf(module, instruction)[0].pointer;
  editor.Replace(instruction,
                 IsHarmlessLoad(module, instruction, safe_indices)
                     ? LoadOrZero(editor, instruction, is_allowed)
                     : Outliner(editor, push_block, instruction, pointer, is_allowed).Outline(safe_indices));
}

bool CanGuard(const Module& module, Instruction instruction) {
  if (LoadsMatrix(instruction.op()) || StoresMatrix(instruction.op())) return true;
  const std::vector<Access> accesses = AccessesOf(module, instruction);
  if (accesses.empty() || instruction.op() == spv::OpCopyMemory || !accesses[0].IsExact()) return false;
  const uint32_t storage = module.TypeOf(accesses[0].pointer)[1];
  const bool is_in_buffer = storage == spv::StorageClassPhysicalStorageBuffer ||
                            storage == spv::StorageClassStorageBuffer || storage == spv::StorageClassUniform;
  uint32_t budget = is_in_buffer ? 256 : 0;
  return storage != spv::StorageClassPushConstant &&
         IsDataWithAddresses(module, DataTypeOf(module, instruction), budget);
}

AccessAlignment AlignmentOfAccess(const Module& module, Instruction instruction) {
  const std::vector<Access> accesses = AccessesOf(module, instruction);
  if (accesses.empty() || instruction.op() == spv::OpCopyMemory || !accesses[0].IsExact()) return {};
  const uint32_t widest = AlignmentOf(module, DataTypeOf(module, instruction)[0]).widest_scalar;
  const uint32_t promised =
      HasAlignment(instruction)
          ? std::bit_floor(std::max(instruction[instruction.op() == spv::OpLoad ? 4 : 3], 1U))
          : widest;
  return {promised, std::min(promised, widest)};
}

}  // namespace shaderlog::spirv
