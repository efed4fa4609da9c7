#include "lib/spirv/probes/lane_taint.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <unordered_map>

#include "lib/spirv/control_flow.h"
#include "lib/spirv/probes/access.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace {

constexpr const char* kPartlyShuffled =
    "uniformity: a shuffled value that becomes part of a vector, an array or a struct";

size_t PlaceOfLaneValue(Instruction read) { return read.op() == spv::OpSubgroupReadInvocationKHR ? 2 : 3; }

bool CombinesLanes(spv::Op op) {
  return op >= spv::OpGroupNonUniformIAdd && op <= spv::OpGroupNonUniformLogicalXor;
}

// The operands that an instruction's result is made of.
struct TaintSources {
  std::span<const Id> ids;
  bool needs_all = false;  // Each gives only a part of the result, so one alone doesn't taint it.
};

// Adds the taints to one entry point. First it finds what may be tainted, and then emits code for that alone.
class TaintFollower {
 public:
  TaintFollower(Editor& editor, Logger& logger, const TaintHooks& hooks)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        hooks_(hooks),
        glsl_(module_.Imports("GLSL.std.450")) {}

  void Run() {
    for (size_t known = ~size_t{0}; known != taints_.size() + cells_.size();) {
      known = taints_.size() + cells_.size();
      for (const std::span<const Instruction> function : editor_.functions()) {
        for (const Instruction instruction : function) Spread(function.front()[1], instruction);
      }
    }
    if (taints_.empty()) return;
    SourceLines lines(module_);
    for (const std::span<const Instruction> function : editor_.functions()) {
      EmitPrologue(function);
      for (const Instruction instruction : function) {
        lines.Visit(instruction);
        Builder code(editor_);
        EmitEffects(code, function.front()[1], instruction);
        EmitResult(code, instruction, lines);
        if (const Words words = code.Take(); !words.empty()) editor_.InsertBefore(instruction, words);
      }
    }
  }

 private:
  TaintSources SourcesOf(Instruction instruction) const {
    const spv::Op op = instruction.op();
    const auto operands = [&](size_t first, size_t count) {
      return instruction.From(first, count).first(count);
    };
    if (ReadsLane(op) || op == spv::OpGroupNonUniformBroadcastFirst)
      return {operands(PlaceOfLaneValue(instruction), 1)};
    if (CombinesLanes(op)) return {operands(4, 1)};
    if (op == spv::OpCompositeExtract || op == spv::OpLoad) return {operands(2, 1)};
    if (op == spv::OpCompositeInsert || op == spv::OpVectorShuffle || op == spv::OpVectorInsertDynamic)
      return {operands(2, 2), true};
    if (op == spv::OpCompositeConstruct) return {instruction.From(2), true};
    if (op == spv::OpExtInst && std::ranges::count(glsl_, instruction[2]) != 0)
      return instruction[3] == GLSLstd450FMix ? TaintSources{operands(4, 2), true}
                                              : TaintSources{instruction.From(4)};
    const bool is_arithmetic = (op >= spv::OpConvertFToU && op <= spv::OpConvertUToPtr) ||
                               (op >= spv::OpBitcast && op <= spv::OpFwidthCoarse);
    if (is_arithmetic || op == spv::OpPhi || op == spv::OpVectorExtractDynamic || ChainOf(instruction))
      return {instruction.From(2)};
    return {};
  }

  // Returns the variable or the parameter that a pointer leads into, if only this invocation can read it.
  std::optional<Id> LocalOf(Id pointer) const {
    const uint32_t storage = module_.TypeOf(pointer)[1];
    if (storage != spv::StorageClassFunction && storage != spv::StorageClassPrivate) return std::nullopt;
    const std::vector<Instruction> steps = DerivationOf(module_, pointer);
    const std::optional<Chain> first = steps.empty() ? std::nullopt : ChainOf(steps.front());
    return first ? first->base : pointer;
  }

  // Returns the cell of what a pointer leads into, or 0. It takes any id.
  Id CellBehind(Id pointer) const {
    const std::optional<Id> local =
        !cells_.empty() && IsPointer(module_, pointer) ? LocalOf(pointer) : std::nullopt;
    return local ? CellOf(*local) : 0;
  }

  Id CellOf(Id holder) const { return cells_.contains(holder) ? cells_.at(holder) : 0; }
  bool IsTainted(Id value) const { return taints_.contains(value); }
  Id TaintOf(Id value) const { return IsTainted(value) ? taints_.at(value) : editor_.Constant(0); }

  void AddTaint(Id value) {
    if (!IsTainted(value)) taints_[value] = editor_.NewId();
  }
  void AddCell(Id holder) {
    if (!cells_.contains(holder)) cells_[holder] = editor_.AddPrivate(editor_.Uint());
  }

  // Returns each argument of a call with its parameter.
  std::vector<std::pair<Id, Id>> ArgumentsOf(Instruction call) const {
    std::vector<std::pair<Id, Id>> arguments;
    for (const Instruction instruction : module_.Function(call[2])) {
      if (instruction.op() == spv::OpLabel) break;
      if (instruction.op() == spv::OpFunctionParameter)
        arguments.emplace_back(call[3 + arguments.size()], instruction[1]);
    }
    return arguments;
  }

  bool IsWholeLocal(Id id) const { return IsPointer(module_, id) && LocalOf(id) == id; }

  void Spread(Id function, Instruction instruction) {
    const spv::Op op = instruction.op();
    if (ReadsLane(op)) return AddTaint(instruction[1]);
    if (taints_.empty()) return;
    const TaintSources sources = SourcesOf(instruction);
    const auto tainted =
        static_cast<size_t>(std::ranges::count_if(sources.ids, [&](Id id) { return IsTainted(id); }));
    if (tainted != 0 && (!sources.needs_all || tainted == sources.ids.size())) AddTaint(instruction[1]);
    if (op == spv::OpLoad && CellBehind(instruction[2]) != 0) AddTaint(instruction[1]);
    if (op == spv::OpStore && IsTainted(instruction[1]) && IsWholeLocal(instruction[0]))
      AddCell(instruction[0]);
    if (op == spv::OpReturnValue && IsTainted(instruction[0])) AddCell(function);
    if (op != spv::OpFunctionCall) return;
    if (CellOf(instruction[2]) != 0) AddTaint(instruction[1]);
    for (const auto& [argument, parameter] : ArgumentsOf(instruction)) {
      if (CellBehind(argument) != 0) AddCell(parameter);
      if (CellOf(parameter) != 0 && IsWholeLocal(argument)) AddCell(argument);
      if (IsTainted(argument) && !IsPointer(module_, argument)) {
        AddCell(parameter);
        AddTaint(parameter);
      }
    }
  }

  void EmitPrologue(std::span<const Instruction> function) {
    Builder code(editor_);
    for (const Instruction instruction : function) {
      if (instruction.op() == spv::OpFunctionParameter && IsTainted(instruction[1]))
        code.Statement(spv::OpLoad, {editor_.Uint(), TaintOf(instruction[1]), CellOf(instruction[1])});
      if (IsVariable(instruction.op()) && CellOf(instruction[1]) != 0)
        code.Statement(spv::OpStore, {CellOf(instruction[1]), code.Constant(0)});
    }
    const Words words = code.Take();
    if (!words.empty())
      editor_.InsertBefore(function[ControlFlow(module_, function).blocks().at(0).body], words);
  }

  // Emits what an instruction does to cells, and to memory that others can read.
  void EmitEffects(Builder& code, Id function, Instruction instruction) {
    const spv::Op op = instruction.op();
    if (op == spv::OpFunctionCall) return EmitCall(code, instruction);
    if (op == spv::OpReturnValue && CellOf(function) != 0)
      code.Statement(spv::OpStore, {CellOf(function), TaintOf(instruction[0])});
    if (op == spv::OpImageWrite) EmitWrite(code, std::array{instruction[1], instruction[2]});
    for (const Access& access : AccessesOf(module_, instruction)) {
      if (access.IsRead()) continue;
      if (LocalOf(access.pointer)) {
        const bool is_whole = op == spv::OpStore && IsWholeLocal(access.pointer);
        if (op == spv::OpStore && !is_whole && IsTainted(instruction[1])) logger_.Skip(kPartlyShuffled);
        if (const Id cell = CellBehind(access.pointer); cell != 0)
          code.Statement(spv::OpStore, {cell, is_whole ? TaintOf(instruction[1]) : code.Constant(0)});
      } else if (op == spv::OpStore) {
        EmitWrite(code, std::array{instruction[0], instruction[1]});
      } else if (access.kind == Access::kAtomicWrite && access.IsExact()) {
        EmitWrite(code, instruction.From(op == spv::OpAtomicStore ? 0 : 2));
      }
    }
  }

  void EmitWrite(Builder& code, std::span<const Id> operands) {
    if (std::ranges::any_of(operands, [&](Id id) { return IsTainted(id); }))
      hooks_.at_write(code, EmitAny(code, operands));
  }

  // Arguments that are passed by reference have their taints copied in and out.
  void EmitCall(Builder& code, Instruction call) {
    Builder after(editor_);
    const auto load = [](Builder& place, Id cell) {
      return cell == 0 ? place.Constant(0) : place.Uint(spv::OpLoad, {cell});
    };
    for (const auto& [argument, parameter] : ArgumentsOf(call)) {
      const Id inner = CellOf(parameter);
      const Id outer = CellBehind(argument);
      if (inner != 0)
        code.Statement(spv::OpStore, {inner, IsTainted(parameter) ? TaintOf(argument) : load(code, outer)});
      if (outer != 0) after.Statement(spv::OpStore, {outer, load(after, IsWholeLocal(argument) ? inner : 0)});
    }
    if (IsTainted(call[1])) after.Statement(spv::OpLoad, {editor_.Uint(), TaintOf(call[1]), CellOf(call[2])});
    editor_.InsertAfter(call, after.Take());
  }

  void EmitResult(Builder& code, Instruction instruction, const SourceLines& lines) {
    const spv::Op op = instruction.op();
    const std::optional<Id> result = ValueOf(module_, instruction);
    if (!result || op == spv::OpFunctionCall || op == spv::OpFunctionParameter) return;
    const TaintSources sources = SourcesOf(instruction);
    if (!IsTainted(*result)) {
      if (std::ranges::any_of(sources.ids, [&](Id id) { return IsTainted(id); }))
        logger_.Skip(kPartlyShuffled);
    } else if (op == spv::OpPhi) {
      Words operands(sources.ids.begin(), sources.ids.end());
      for (size_t i = 0; i < operands.size(); i += 2) operands[i] = TaintOf(operands[i]);
      code.Statement(op, {editor_.Uint(), TaintOf(*result)}, operands);
    } else {
      const Id taint =
          ReadsLane(op) ? EmitRead(code, instruction, lines) : EmitTaint(code, instruction, sources);
      code.Statement(spv::OpCopyObject, {editor_.Uint(), TaintOf(*result), taint});
    }
  }

  Id EmitRead(Builder& code, Instruction read, const SourceLines& lines) const {
    const Id own = hooks_.at_read(code, read, lines.Current());
    const Id value = read[PlaceOfLaneValue(read)];
    return IsTainted(value) ? EmitEither(code, own, EmitSameRead(code, read, TaintOf(value))) : own;
  }

  Id EmitTaint(Builder& code, Instruction instruction, const TaintSources& sources) const {
    switch (instruction.op()) {
      case spv::OpGroupNonUniformBroadcastFirst:
        return EmitSameRead(code, instruction, TaintOf(instruction[3]));
      case spv::OpLoad:
        if (const Id cell = CellBehind(instruction[2]); cell != 0) return code.Uint(spv::OpLoad, {cell});
        break;
      case spv::OpSelect:
        return EmitEither(code, TaintOf(instruction[2]), EmitSelected(code, instruction));
      case spv::OpIMul:
      case spv::OpFMul:
      case spv::OpVectorTimesScalar:
      case spv::OpBitwiseAnd:
      case spv::OpLogicalAnd:
      case spv::OpLogicalOr: {
        const Id left = EmitUnlessMasked(code, instruction, instruction[2], instruction[3]);
        return EmitEither(code, left, EmitUnlessMasked(code, instruction, instruction[3], instruction[2]));
      }
      default:
        break;
    }
    if (CombinesLanes(instruction.op())) {
      editor_.RequireCapability(spv::CapabilityGroupNonUniformArithmetic);
      return code.Value(spv::OpGroupNonUniformUMax, editor_.Uint(),
                        {instruction[2], instruction[3], TaintOf(instruction[4])}, instruction.From(5));
    }
    return sources.needs_all ? EmitAll(code, sources.ids) : EmitAny(code, sources.ids);
  }

  Id EmitSelected(Builder& code, Instruction select) const {
    const Id condition = select[2];
    const Id if_true = TaintOf(select[3]);
    const Id if_false = TaintOf(select[4]);
    if (module_.TypeOf(condition).op() != spv::OpTypeVector)
      return code.Uint(spv::OpSelect, {condition, if_true, if_false});
    const Id if_not_all = code.Uint(
        spv::OpSelect, {code.Bool(spv::OpAny, {condition}), EmitAll(code, select.From(3)), if_false});
    return code.Uint(spv::OpSelect, {code.Bool(spv::OpAll, {condition}), if_true, if_not_all});
  }

  // Shaders also drop a value by multiplying or masking it with zero.
  Id EmitUnlessMasked(Builder& code, Instruction instruction, Id value, Id mask) const {
    const Instruction type = module_.TypeOf(mask);
    const ArgumentType argument = ArgumentTypeOf(module_, type);
    if (!IsTainted(value) || argument.kind == ScalarKind::kOpaque) return TaintOf(value);
    const std::vector<Id> words = EmitWords(code, mask, type);
    std::vector<Id> masks;
    for (size_t i = 0; i < words.size(); i += argument.words_per_component()) {
      const Id is_zero =
          code.IsZero(code.Uint(spv::OpBitwiseOr, {words[i], words[i + argument.words_per_component() - 1]}));
      masks.push_back(instruction.op() == spv::OpLogicalOr ? code.Not(is_zero) : is_zero);
    }
    return code.Uint(spv::OpSelect, {code.Any(masks), TaintOf(mask), TaintOf(value)});
  }

  static Id EmitEither(Builder& code, Id first, Id second) {
    return code.Uint(spv::OpSelect, {code.IsZero(first), second, first});
  }

  Id EmitAny(Builder& code, std::span<const Id> values) const {
    std::optional<Id> taint;
    for (const Id value : values) {
      if (IsTainted(value)) taint = taint ? EmitEither(code, *taint, TaintOf(value)) : TaintOf(value);
    }
    return taint.value_or(code.Constant(0));
  }

  Id EmitAll(Builder& code, std::span<const Id> values) const {
    Id taint = TaintOf(values.front());
    for (const Id value : values.subspan(1))
      taint = code.Uint(spv::OpSelect, {code.IsZero(taint), taint, TaintOf(value)});
    return taint;
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  const TaintHooks& hooks_;
  std::vector<Id> glsl_;
  std::unordered_map<Id, Id> taints_;  // For each value that may be tainted, the id of its taint.
  // The private variables that hold the taints of variables, of parameters, and of what functions return.
  std::unordered_map<Id, Id> cells_;
};

}  // namespace

bool ReadsLane(spv::Op op) {
  return op == spv::OpGroupNonUniformBroadcast || op == spv::OpGroupNonUniformQuadBroadcast ||
         op == spv::OpGroupNonUniformQuadSwap || op == spv::OpGroupNonUniformRotateKHR ||
         op == spv::OpSubgroupReadInvocationKHR ||
         (op >= spv::OpGroupNonUniformShuffle && op <= spv::OpGroupNonUniformShuffleDown);
}

Id EmitSameRead(Builder& code, Instruction read, Id word) {
  const std::span original = read.From(2, PlaceOfLaneValue(read) - 1);
  Words operands(original.begin(), original.end());
  operands[PlaceOfLaneValue(read) - 2] = word;
  return code.Value(read.op(), code.editor().Uint(), {}, operands);
}

void FollowTaints(Editor& editor, Logger& logger, const TaintHooks& hooks) {
  TaintFollower(editor, logger, hooks).Run();
}

}  // namespace shaderlog::spirv
