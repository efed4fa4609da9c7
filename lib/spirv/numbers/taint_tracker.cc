// Emits the code that carries taints from the faults of a check to its sinks.
#include <algorithm>
#include <unordered_map>

#include "lib/spirv/control_flow.h"
#include "lib/spirv/numbers/taint_graph.h"
#include "lib/spirv/numbers/taint_variables.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv::numbers {
namespace {

class TaintTracker {
 public:
  TaintTracker(Editor& editor, Logger& logger, const TaintRules& rules, TaintReporter& reporter)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        rules_(rules),
        reporter_(reporter),
        graph_(editor, rules),
        layout_(module_),
        variables_(editor, layout_) {}

  void Run() {
    Walk(editor_, logger_, kCheckNames[rules_.check()],
         [&](Instruction instruction, const SourceLines& lines) { Visit(instruction, lines); });
    ConfirmOutputsAtExit();
  }

 private:
  // What a phi takes from one of the blocks ahead of it.
  struct PhiInput {
    Id phi = 0;
    Id value = 0;
  };

  void Visit(Instruction instruction, const SourceLines& lines) {
    const spv::Op op = instruction.op();
    if (op == spv::OpFunction) return BeginFunction(instruction[1]);
    if (op == spv::OpLine || op == spv::OpNoLine) return;
    if (op == spv::OpPhi) return phis_.push_back(instruction[1]);
    ReadPhis(instruction);
    if (op == spv::OpLabel) {
      block_ = instruction[0];
      merge_.reset();
    } else if (op == spv::OpSelectionMerge || op == spv::OpLoopMerge) {
      merge_ = instruction;
    } else {
      TaintBuilder before(editor_, rules_.join());
      ConfirmSinks(before, instruction);
      WriteTaints(before, instruction);
      editor_.InsertBefore(merge_.value_or(instruction), before.Take());
      if (const std::optional<Id> value = ValueOf(module_, instruction))
        TaintResult(instruction, *value, lines);
    }
  }

  void BeginFunction(Id function) {
    function_ = function;
    body_ = module_.Function(function);
    flow_.reset();
    taints_.clear();
    phi_inputs_.clear();
    for (const Instruction phi : body_) {
      if (phi.op() != spv::OpPhi || !graph_.NeedsTaint(phi[1])) continue;
      for (size_t at = 2; at < phi.operand_count(); at += 2)
        phi_inputs_[phi[at + 1]].push_back({phi[1], phi[at]});
    }
  }

  void ReadPhis(Instruction first_after) {
    for (const Id phi : std::exchange(phis_, {})) {
      if (!graph_.NeedsTaint(phi)) continue;
      TaintBuilder code(editor_, rules_.join());
      taints_[phi] = ReadOwn(code, phi);
      editor_.InsertBefore(first_after, code.Take());
    }
  }

  // ---- Values and variables ----

  size_t SizeOf(Id value) { return layout_.Whole(module_.TypeOf(value)).size; }

  Taint TaintOf(TaintBuilder& code, Id value) {
    if (const auto found = taints_.find(value); found != taints_.end()) return found->second;
    if (graph_.NeedsTaint(value) && module_.Definition(value).op() == spv::OpFunctionParameter &&
        graph_.VariableOf(value) == 0)
      return ReadOwn(code, value);
    return Taint(SizeOf(value), kClean);
  }

  // These are for a phi, a parameter that is a value, or what a function returns.
  Taint ReadOwn(TaintBuilder& code, Id owner) {
    const Instruction type = module_.TypeOf(owner);
    return variables_.EmitRead(code, owner, type, Selection(layout_, type));
  }
  void WriteOwn(TaintBuilder& code, Id owner, const Taint& taint) {
    const Instruction type = module_.TypeOf(owner);
    variables_.EmitWrite(code, owner, type, Selection(layout_, type), taint);
  }

  Selection SelectionOf(TaintBuilder& code, Id pointer) {
    const PointerPath path(module_, pointer);
    Selection selection(layout_, PointeeOf(module_, path.root));
    for (const PointerPath::Link& link : path.links) selection.Narrow(code, link.index);
    return selection;
  }

  // `loaded` is the value that has been read there, if any.
  Taint ReadThrough(TaintBuilder& code, Id pointer, std::optional<Id> loaded = {}) {
    const Id variable = graph_.VariableOf(pointer);
    if (!graph_.NeedsTaint(variable)) return {kClean};
    const Selection selection = SelectionOf(code, pointer);
    Taint taint = variables_.EmitRead(code, variable, PointeeOf(module_, variable), selection);
    if (!loaded || !selection.is_shared()) return taint;
    return rules_.EmitOwnTaint(code, *loaded, EmitResized(code, taint, SizeOf(*loaded)));
  }

  void WriteThrough(TaintBuilder& code, Id pointer, const Taint& taint) {
    const Id variable = graph_.VariableOf(pointer);
    if (!graph_.NeedsTaint(variable)) return;
    variables_.EmitWrite(code, variable, PointeeOf(module_, variable), SelectionOf(code, pointer), taint);
  }

  // ---- Ahead of an instruction ----

  void Confirm(TaintBuilder& code, const Taint& taint) {
    if (!IsClean(taint)) reporter_.Confirm(code, EmitJoined(code, taint));
  }

  void ConfirmSinks(TaintBuilder& code, Instruction instruction) {
    const TaintGraph::Sinks sinks = graph_.SinksOf(instruction, function_);
    for (const Id value : sinks.certain) {
      if (graph_.NeedsTaint(value)) Confirm(code, TaintOf(code, value));
    }
    if (sinks.selector && graph_.NeedsTaint(*sinks.selector)) {
      if (const Id word = EmitJoined(code, TaintOf(code, *sinks.selector)); word != kClean)
        reporter_.ConfirmAtBranch(code, word);
    }
    for (const Id word : sinks.possible) {
      if (graph_.NeedsTaint(word) && IsAvailable(word, instruction)) Confirm(code, TaintOf(code, word));
    }
  }

  // Whether an instruction could use this id. If so, mistaking a literal for it leaves the module valid.
  bool IsAvailable(Id id, Instruction user) {
    const auto position = [](Instruction instruction) { return instruction.words().data(); };
    const auto index_of = [&](Instruction instruction) {
      return std::ranges::lower_bound(body_, position(instruction), {}, position) - body_.begin();
    };
    const Instruction definition = module_.Definition(id);
    if (position(definition) <= position(body_.front()) || position(definition) >= position(user))
      return false;
    if (position(definition) > position(module_.Definition(block_))) return true;
    if (!flow_) flow_.emplace(module_, body_);
    return flow_->AlwaysPrecedes(index_of(definition), index_of(user));
  }

  void WriteTaints(TaintBuilder& code, Instruction instruction) {
    switch (instruction.op()) {
      case spv::OpStore:
        return WriteThrough(code, instruction[0], TaintOf(code, instruction[1]));
      case spv::OpCopyMemory: {
        const Taint taint = ReadThrough(code, instruction[1]);
        if (graph_.VariableOf(instruction[0]) == 0 && rules_.sink() != TaintRules::Sink::kAddress)
          Confirm(code, taint);
        return WriteThrough(code, instruction[0], taint);
      }
      case spv::OpFunctionCall:
        return PassArguments(code, instruction);
      case spv::OpReturnValue:
        if (graph_.NeedsTaint(function_)) WriteOwn(code, function_, TaintOf(code, instruction[0]));
        return;
      case spv::OpBranch:
      case spv::OpBranchConditional:
      case spv::OpSwitch:
        for (const PhiInput& input : phi_inputs_[block_])
          WriteOwn(code, input.phi, TaintOf(code, input.value));
        return;
      default:
        if (!EndsInvocation(instruction.op())) return;
        for (const Id output : graph_.outputs()) WriteThrough(code, output, {kClean});  // They are discarded.
    }
  }

  // What a pointer leads to is copied in here, and back out after the call.
  void PassArguments(TaintBuilder& code, Instruction call) {
    const std::span parameters = graph_.ParametersOf(call[2]);
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (!graph_.NeedsTaint(parameters[i])) continue;
      if (graph_.VariableOf(parameters[i]) == 0) {
        WriteOwn(code, parameters[i], TaintOf(code, call[3 + i]));
      } else {
        WriteThrough(code, parameters[i], ReadThrough(code, call[3 + i]));
      }
    }
  }

  // ---- After an instruction ----

  void TaintResult(Instruction instruction, Id value, const SourceLines& lines) {
    TaintBuilder code(editor_, rules_.join());
    if (instruction.op() == spv::OpFunctionCall) TakeArgumentsBack(code, instruction);
    const bool needs_taint = graph_.NeedsTaint(value);
    const std::optional<Taint> inherited = needs_taint ? Inherit(code, instruction) : std::nullopt;
    if (inherited) taints_[value] = EmitResized(code, *inherited, SizeOf(value));
    editor_.InsertAfter(instruction, code.Take());

    if (!rules_.MayFault(instruction)) return;
    Taint taint = reporter_.EmitTests(code, instruction, lines, needs_taint ? TaintOf(code, value) : Taint());
    if (needs_taint) taints_[value] = std::move(taint);
    editor_.InsertAfter(instruction, code.Take());
  }

  void TakeArgumentsBack(TaintBuilder& code, Instruction call) {
    const std::span parameters = graph_.ParametersOf(call[2]);
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (graph_.NeedsTaint(parameters[i]) && graph_.VariableOf(parameters[i]) != 0)
        WriteThrough(code, call[3 + i], ReadThrough(code, parameters[i]));
    }
  }

  // Emits the taint that a result has from its operands, if it can have any.
  std::optional<Taint> Inherit(TaintBuilder& code, Instruction instruction) {
    switch (instruction.op()) {
      case spv::OpLoad:
        return InheritLoaded(code, instruction);
      case spv::OpFunctionCall:
        return ReadOwn(code, instruction[2]);
      case spv::OpCopyObject:
      case spv::OpCopyLogical:
        return TaintOf(code, instruction[2]);
      case spv::OpSelect:
        return InheritChoice(code, instruction);
      case spv::OpCompositeConstruct:
        return InheritParts(code, instruction);
      case spv::OpVectorShuffle:
        return InheritShuffled(code, instruction);
      case spv::OpCompositeExtract:
      case spv::OpVectorExtractDynamic:
        return InheritExtracted(code, instruction);
      case spv::OpCompositeInsert:
      case spv::OpVectorInsertDynamic:
        return InheritInserted(code, instruction);
      default:
        if (ChainOf(instruction) || BaseOfArithmetic(instruction)) return InheritAddress(code, instruction);
        if (IsComputation(module_, instruction)) return InheritComputed(code, instruction);
        if (const Id exchanged = graph_.ExchangedBy(instruction); exchanged != 0)
          return InheritExchanged(code, instruction, exchanged);
        return std::nullopt;
    }
  }

  Taint InheritLoaded(TaintBuilder& code, Instruction load) {
    Taint held = ReadThrough(code, load[2], load[1]);
    const Id address = graph_.AddressPassedBy(load);
    return address == 0 ? held : EmitUnion(code, std::array{held, TaintOf(code, address)}, held.size());
  }

  Taint InheritExchanged(TaintBuilder& code, Instruction exchange, Id value) {
    std::unordered_map<Id, Id> exchanged{{kClean, kClean}};
    Taint taint = TaintOf(code, value);
    for (Id& word : taint) {
      if (!exchanged.contains(word)) exchanged[word] = EmitExchange(code, exchange, word);
      word = exchanged[word];
    }
    return taint;
  }

  Taint InheritChoice(TaintBuilder& code, Instruction select) {
    const Taint condition = TaintOf(code, select[2]);
    const Taint if_true = TaintOf(code, select[3]);
    const Taint if_false = TaintOf(code, select[4]);
    const std::vector<Id> lanes =
        code.Components(select[2], editor_.Bool(), static_cast<uint32_t>(condition.size()));
    return EmitUnion(code, std::array{EmitChoice(code, lanes, if_true, if_false), condition}, if_true.size());
  }

  Taint InheritParts(TaintBuilder& code, Instruction construction) {
    std::vector<Taint> parts;
    for (const Id part : construction.From(2)) parts.push_back(TaintOf(code, part));
    const TaintLayout::Part whole = layout_.Whole(module_.Definition(construction[0]));
    if (layout_.SeparateParts(whole) == 0) return EmitUnion(code, parts, whole.size);
    Taint all;
    for (const Taint& part : parts) all.insert(all.end(), part.begin(), part.end());
    return all;
  }

  Taint InheritShuffled(TaintBuilder& code, Instruction shuffle) {
    Taint both = TaintOf(code, shuffle[2]);
    const Taint second = TaintOf(code, shuffle[3]);
    both.insert(both.end(), second.begin(), second.end());
    Taint taint;
    for (const uint32_t source : shuffle.From(4))
      taint.push_back(source < both.size() ? both[source] : kClean);
    return taint;
  }

  Selection SelectionOf(TaintBuilder& code, Instruction instruction, Id composite, size_t first_index) {
    Selection selection(layout_, module_.TypeOf(composite));
    if (instruction.op() == spv::OpVectorExtractDynamic || instruction.op() == spv::OpVectorInsertDynamic) {
      selection.Narrow(code, instruction[first_index]);
    } else {
      for (const uint32_t index : instruction.From(first_index)) selection.Narrow(index);
    }
    return selection;
  }

  Taint InheritExtracted(TaintBuilder& code, Instruction extraction) {
    const Taint whole = TaintOf(code, extraction[2]);
    const Selection selection = SelectionOf(code, extraction, extraction[2], 3);
    Taint taint = selection.EmitRead(code, [&](size_t word) { return whole[word]; });
    if (!selection.is_shared()) return taint;
    return rules_.EmitOwnTaint(code, extraction[1], EmitResized(code, taint, SizeOf(extraction[1])));
  }

  Taint InheritInserted(TaintBuilder& code, Instruction insertion) {
    const bool is_dynamic = insertion.op() == spv::OpVectorInsertDynamic;
    const Id composite = insertion[is_dynamic ? 2 : 3];
    Taint whole = TaintOf(code, composite);
    const Taint part = TaintOf(code, insertion[is_dynamic ? 3 : 2]);
    SelectionOf(code, insertion, composite, 4)
        .EmitWrite(
            code, part, [&](size_t word) { return whole[word]; },
            [&](size_t word, Id tags) { whole[word] = tags; });
    return whole;
  }

  // A pointer confirms nothing until it is used, since a guard may come between.
  Taint InheritAddress(TaintBuilder& code, Instruction chain) {
    std::vector<Taint> taints;
    for (const Id operand : chain.From(2)) {
      if (graph_.NeedsTaint(operand) &&
          (chain.op() != spv::OpRawAccessChainNV || IsAvailable(operand, chain)))
        taints.push_back(TaintOf(code, operand));
    }
    return EmitUnion(code, taints, 1);
  }

  std::optional<Taint> InheritComputed(TaintBuilder& code, Instruction computation) {
    std::vector<Taint> inputs;
    for (const Id input : InputsOf(computation)) {
      const bool passes = rules_.Passes(computation, inputs.size());
      inputs.push_back(passes ? TaintOf(code, input) : Taint(SizeOf(input), kClean));
    }
    if (std::ranges::all_of(inputs, IsClean)) return std::nullopt;
    return rules_.EmitResultTaint(code, computation, std::move(inputs), SizeOf(computation[1]));
  }

  void ConfirmOutputsAtExit() {
    if (std::ranges::none_of(graph_.outputs(), [&](Id output) { return graph_.NeedsTaint(output); })) return;
    TaintBuilder code(editor_, rules_.join());
    for (const Id output : graph_.outputs()) Confirm(code, ReadThrough(code, output));
    FunctionBuilder function(editor_, {});
    function.Append(code.Take());
    editor_.RunAtExit(function.Finish());
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  const TaintRules& rules_;
  TaintReporter& reporter_;
  TaintGraph graph_;
  TaintLayout layout_;
  TaintVariables variables_;

  // These are about the function that is being rewritten.
  Id function_ = 0;
  std::span<const Instruction> body_;
  std::optional<ControlFlow> flow_;
  std::unordered_map<Id, Taint> taints_;
  std::unordered_map<Id, std::vector<PhiInput>> phi_inputs_;  // By the block that they come from.
  // And these are about its block.
  Id block_ = 0;
  std::vector<Id> phis_;  // Those whose taints have yet to be read.
  std::optional<Instruction> merge_;
};

}  // namespace

void FollowTaints(Editor& editor, Logger& logger, const TaintRules& rules, TaintReporter& reporter) {
  TaintTracker(editor, logger, rules, reporter).Run();
}

}  // namespace shaderlog::spirv::numbers
