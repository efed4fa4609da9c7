// The check for unset values. As in MemorySanitizer, each scalar that may be unset has a shadow (shadow.h),
// which follows it through copies and arithmetic. Only one that has an effect (effects.h) is reported.
#include <algorithm>
#include <unordered_map>

#include "lib/spirv/control_flow.h"
#include "lib/spirv/probes/guard.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/uninit/dependence.h"
#include "lib/spirv/uninit/effects.h"
#include "lib/spirv/uninit/held_outputs.h"
#include "lib/spirv/uninit/lifetimes.h"
#include "lib/spirv/uninit/reporter.h"
#include "lib/spirv/uninit/shadow.h"
#include "lib/spirv/uninit/shadow_memory.h"
#include "lib/spirv/uninit/subject.h"

namespace shaderlog::spirv {
namespace uninit {
namespace {

// Adds the shadows to one entry point. Its constructor does the analysis, and changes no code.
class ShadowPass {
 public:
  ShadowPass(Editor& editor, Logger& logger)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        components_(module_),
        memory_(editor, components_),
        shadow_memory_(editor, logger, components_, memory_),
        analysis_(editor, components_, memory_),
        subjects_(module_, components_, memory_, analysis_),
        reporter_(editor, logger),
        outputs_(editor, components_, analysis_),
        code_(editor) {}

  void Run() {
    bool has_effect = false;
    Walk(editor_, logger_, "uninit", [&](Instruction instruction, const SourceLines&) {
      has_effect |= !TaintedEffectsOf(instruction).empty() || !CopiedOutBy(instruction).empty();
      if (const std::string_view obstacle = analysis_.ObstacleAt(instruction); !obstacle.empty())
        Fail("{}", obstacle);
    });
    if (!has_effect) return;
    set_ = editor_.Constant(kSet);
    StartFunctions();
    Walk(editor_, logger_, "uninit", [&](Instruction instruction, const SourceLines& lines) {
      code_.Take();  // A failed visit may have left some.
      lines_ = &lines;
      Visit(instruction);
    });
    FinishPhis();
    StartEntryPoint();
    outputs_.NoteAtExit(reporter_);
    reporter_.LogAtExit();
  }

 private:
  // Resets each function's variables, and fetches the shadows of its parameters.
  void StartFunctions() {
    std::map<Id, std::vector<const Variable*>> locals;  // By function.
    std::vector<const Variable*> unset_locals;
    for (const auto& [id, variable] : memory_.variables()) {
      if (variable.function == 0 || variable.is_parameter || !analysis_.NeedsShadow(memory_.PlaceOf(id)))
        continue;
      locals[variable.function].push_back(&variable);
      if (!variable.starts_set) unset_locals.push_back(&variable);
    }
    const std::map<Id, Instruction> in_loops = FindLoopVariables(module_, memory_, unset_locals);
    for (const std::span<const Instruction> function : editor_.functions()) {
      const ControlFlow flow(module_, function);
      if (flow.blocks().empty()) continue;
      const Instruction start = function[flow.blocks().front().body];
      for (const Variable* variable : locals[function.front()[1]]) {
        shadow_memory_.Reset(code_, *variable);
        const auto in_loop = in_loops.find(variable->id);
        editor_.InsertBefore(in_loop == in_loops.end() ? start : in_loop->second, code_.Take());
      }
      for (const Id parameter : memory_.ParametersOf(function.front()[1]))
        shadows_[parameter] = Receive(parameter);
      editor_.InsertBefore(start, code_.Take());
    }
  }

  void StartEntryPoint() {
    code_.Take();
    for (const auto& [id, variable] : memory_.variables()) {
      if (variable.storage == spv::StorageClassPrivate && analysis_.NeedsShadow(memory_.PlaceOf(id)))
        shadow_memory_.Reset(code_, variable);
    }
    if (const Id has_no_room = shadow_memory_.Start(code_); has_no_room != 0) {
      const Id label = reporter_.Label(
          code_, Level::kInfo, {}, "workgroup memory isn't checked, since it leaves the check no room", {});
      reporter_.NoteEffect(code_, code_.Uint(spv::OpSelect, {has_no_room, label, set_}), 0);
    }
    editor_.RunAtEntry(code_.Take());
  }

  void Visit(Instruction instruction) {
    const spv::Op op = instruction.op();
    if (op == spv::OpLabel) merge_.reset();
    if (op == spv::OpSelectionMerge || op == spv::OpLoopMerge) merge_ = instruction;
    NoteEffects(instruction);
    if (op == spv::OpFunction) function_ = instruction[1];
    if (op == spv::OpFunctionCall) return VisitCall(instruction);
    if (op == spv::OpReturnValue) {
      Send(instruction[0], function_);
      return editor_.InsertBefore(instruction, code_.Take());
    }
    const Transfer transfer = memory_.TransferOf(instruction);
    if (transfer.read != nullptr || transfer.written != nullptr) VisitTransfer(instruction, transfer);
    if (const Place* changed = transfer.is_update ? transfer.read : transfer.written)
      ProtectShadowsFrom(instruction, *changed);
    const std::optional<Id> result = ValueOf(module_, instruction);
    if (!result || !analysis_.IsTainted(*result) || op == spv::OpUndef) return;
    if (op == spv::OpPhi) return VisitPhi(instruction);
    if (const std::optional<Dependence> dependence = DependenceOf(module_, components_, instruction))
      VisitOperation(instruction, *dependence);
  }

  // ---- Values ----

  Id ShadowOf(Component component) {
    if (!analysis_.Of(component).any()) return set_;
    if (component.value == 0 || module_.IsGlobal(component.value) ||
        module_.Definition(component.value).op() == spv::OpUndef)
      return editor_.Constant(kUnset);
    const std::vector<Id>& shadows = shadows_[component.value];
    return component.index < shadows.size() ? shadows[component.index] : set_;
  }

  std::vector<Id> ShadowsOf(Id value) {
    std::vector<Id> shadows;
    for (uint32_t i = 0; i < components_.InValue(value); ++i) shadows.push_back(ShadowOf({value, i}));
    return shadows;
  }

  // Returns the shadow of something that `user` uses, with a label in place of kUnset.
  Id Labelled(Id shadow, const Subject& subject, Id user, Level level = Level::kError,
              std::string_view more = "") {
    const SourceLine source = lines_->Current();
    std::string format = fmt::format("uninitialized read of {}{}", subject.format, more);
    if (source.line == 0) format += fmt::format(" (at %%{})", user);
    std::vector<Id> indices;
    for (const Id index : subject.indices) indices.push_back(EmitIndex(code_, index));
    const Id label = reporter_.Label(code_, level, source, std::move(format), indices);
    return code_.Uint(spv::OpSelect, {Is(code_, shadow, kUnset), label, shadow});
  }

  Id Use(Component component, Id user) {
    if (analysis_.Of(component).origin == 0) return ShadowOf(component);
    const auto [entry, is_new] = used_.try_emplace({component.value, component.index});
    if (is_new) entry->second = Labelled(ShadowOf(component), subjects_.Of(component), user);
    return entry->second;
  }

  // Emits a test of whether a scalar is `constant`. A boolean is 0 or 1.
  Id Equals(Component component, uint32_t constant) {
    Instruction type = module_.TypeOf(component.value);
    Words path;
    for (const auto [container, part] : components_.PathTo(type, component.index)) {
      path.push_back(part);
      type = components_.PartOf(container, part);
    }
    const Id scalar = path.empty() ? component.value
                                   : code_.Value(spv::OpCompositeExtract, type[0], {component.value}, path);
    if (type.op() == spv::OpTypeBool) return constant != 0 ? scalar : code_.Not(scalar);
    if (type.op() != spv::OpTypeFloat && type.op() != spv::OpTypeInt) return editor_.Null(editor_.Bool());
    const bool is_float = type.op() == spv::OpTypeFloat;
    const spv::Op equal = is_float ? spv::OpFOrdEqual : spv::OpIEqual;
    if (constant == 0) return code_.Bool(equal, {scalar, editor_.Null(type[0])});
    const Id wanted = code_.Constant(constant);
    if (is_float) return code_.Bool(equal, {scalar, code_.Value(spv::OpConvertUToF, type[0], {wanted})});
    return code_.Bool(equal, {type[1] == 32 ? scalar : code_.Uint(spv::OpUConvert, {scalar}), wanted});
  }

  // An exception holds only if its guard is set.
  Id Except(Id shadow, const Exception& exception) {
    Id holds = Equals(exception.guard, exception.constant);
    if (exception.kind == Exception::kIfDiffers) holds = code_.Not(holds);
    if (const Id guard = ShadowOf(exception.guard); guard != set_)
      holds = code_.Bool(spv::OpSelect, {Is(code_, guard, kSet), holds, editor_.Null(editor_.Bool())});
    if (exception.kind != Exception::kIfFloatIs) return code_.Uint(spv::OpSelect, {holds, set_, shadow});
    reporter_.ExpectHarmless();
    return code_.Uint(spv::OpSelect,
                      {holds, code_.Uint(spv::OpBitwiseOr, {shadow, code_.Constant(kHarmless)}), shadow});
  }

  // The same operation fetches the shadow from the other invocations. An absent one most often gives 0, so
  // shadows travel as their complements.
  Id Exchanged(Id shadow, Instruction instruction) {
    return code_.Uint(spv::OpNot, {EmitExchange(code_, instruction, code_.Uint(spv::OpNot, {shadow}))});
  }

  void VisitOperation(Instruction instruction, const Dependence& dependence) {
    const std::optional<Exchange> exchange = ExchangeOf(instruction);
    used_.clear();
    std::vector<Id> shadows;
    for (const std::vector<Term>& terms : dependence) {
      Id least = set_;
      for (const Term& term : terms) {
        const Id shadow = term.is_copy ? ShadowOf(term.source) : Use(term.source, instruction[1]);
        least =
            Least(code_, least, term.exception && shadow != set_ ? Except(shadow, *term.exception) : shadow);
      }
      shadows.push_back(exchange && least != set_ ? Exchanged(least, instruction) : least);
    }
    editor_.InsertAfter(instruction, code_.Take());
    shadows_[instruction[1]] = std::move(shadows);
  }

  // A loop's phi comes ahead of the shadows that it takes, so it gets only its ids here.
  void VisitPhi(Instruction phi) {
    if (phi.operand_count() % 2 != 0) Fail("malformed SPIR-V: a phi lacks a block");
    std::vector<Id>& shadows = shadows_[phi[1]];
    for (uint32_t i = 0; i < components_.InType(phi[0]); ++i)
      shadows.push_back(analysis_.Of({phi[1], i}).any() ? editor_.NewId() : set_);
    phis_.push_back(phi);
  }

  void FinishPhis() {
    for (const Instruction phi : phis_) {
      Builder code(editor_);
      const std::vector<Id> shadows = shadows_[phi[1]];
      for (uint32_t i = 0; i < shadows.size(); ++i) {
        if (shadows[i] == set_) continue;
        Words operands(phi.From(2).begin(), phi.From(2).end());
        for (size_t at = 0; at < operands.size(); at += 2) operands[at] = ShadowOf({operands[at], i});
        code.Statement(spv::OpPhi, {editor_.Uint(), shadows[i]}, operands);
      }
      editor_.InsertBefore(phi, code.Take());
    }
  }

  // ---- Memory ----

  std::vector<Id> Read(Instruction reader, const Place* place) {
    const std::vector<Taint> taints =
        place == nullptr ? std::vector<Taint>() : analysis_.OfRead(reader, *place);
    if (taints.empty() || !analysis_.NeedsShadow(place)) return {};
    std::vector<Id> shadows =
        shadow_memory_.Load(code_, *place, std::ranges::any_of(taints, &Taint::is_computed));
    for (size_t i = 0; i < shadows.size(); ++i) {
      if (!taints[i].any()) {
        shadows[i] = set_;
      } else if (analysis_.IsRacy(reader)) {
        shadows[i] = code_.Uint(spv::OpSelect, {Is(code_, shadows[i], kUnset), set_, shadows[i]});
      }
    }
    return shadows;
  }

  // A shadow is stored before its data and loaded after, so whatever orders the data orders it too.
  void VisitTransfer(Instruction instruction, const Transfer& transfer) {
    std::vector<Id> read = Read(instruction, transfer.read);
    if (transfer.is_update && !read.empty()) {
      if (!analysis_.IsRacy(instruction))
        read[0] = Labelled(read[0], subjects_.Of(*transfer.read, 0), transfer.result);
      shadow_memory_.Mark(code_, *transfer.read, read[0]);
    }
    if (analysis_.NeedsShadow(transfer.written))
      shadow_memory_.Store(code_, *transfer.written, transfer.value != 0 ? ShadowsOf(transfer.value) : read);
    if (!read.empty()) NoteCopyOut(instruction, transfer, read);
    if (transfer.written != nullptr) {
      editor_.InsertBefore(instruction, code_.Take());
    } else {
      editor_.InsertAfter(instruction, code_.Take());
    }
    if (transfer.result != 0) shadows_[transfer.result] = std::move(read);
  }

  // A stray write to workgroup memory would land in the shadows, so it is dropped, as by the bounds check.
  void ProtectShadowsFrom(Instruction write, const Place& place) {
    if (place.variable->storage != spv::StorageClassWorkgroup || !shadow_memory_.MayUseWorkgroupMemory())
      return;
    const Id is_inside = shadow_memory_.IsInside(code_, place);
    if (is_inside == editor_.True()) return;
    editor_.InsertBefore(write, code_.Take());
    Guard(editor_, logger_.push_block(), write, is_inside, {});
  }

  // ---- Calls ----

  // Returns the private variable that carries a scalar of a parameter, or of a function's result.
  Id SlotFor(Component component) {
    Id& slot = slots_[{component.value, component.index}];
    if (slot == 0) slot = editor_.AddVariable(spv::StorageClassPrivate, editor_.Uint(), set_);
    return slot;
  }

  void Send(Id value, Id receiver) {
    for (uint32_t i = 0; analysis_.IsTainted(receiver) && i < components_.InValue(receiver); ++i) {
      if (analysis_.Of({receiver, i}).any())
        code_.Statement(spv::OpStore, {SlotFor({receiver, i}), ShadowOf({value, i})});
    }
  }

  std::vector<Id> Receive(Id receiver) {
    std::vector<Id> shadows;
    for (uint32_t i = 0; analysis_.IsTainted(receiver) && i < components_.InValue(receiver); ++i)
      shadows.push_back(analysis_.Of({receiver, i}).any() ? code_.Uint(spv::OpLoad, {SlotFor({receiver, i})})
                                                          : set_);
    return shadows;
  }

  void VisitCall(Instruction call) {
    const std::vector<Id>& parameters = memory_.ParametersOf(call[2]);
    const std::vector<PointerArgument> pointers = memory_.PointerArgumentsOf(call);
    for (size_t i = 0; i < parameters.size(); ++i) Send(call[3 + i], parameters[i]);
    for (const auto [argument, parameter] : pointers) {
      if (analysis_.NeedsShadow(parameter)) shadow_memory_.Store(code_, *parameter, Read(call, argument));
    }
    editor_.InsertBefore(call, code_.Take());
    for (const auto [argument, parameter] : pointers) {
      if (!analysis_.NeedsShadow(argument)) continue;
      shadow_memory_.Store(
          code_, *argument,
          parameter == nullptr ? std::vector<Id>() : shadow_memory_.Load(code_, *parameter, true));
    }
    std::vector<Id> shadows = Receive(call[2]);
    editor_.InsertAfter(call, code_.Take());
    shadows_[call[1]] = std::move(shadows);
  }

  // ---- Effects ----

  std::vector<Effect> TaintedEffectsOf(Instruction instruction) const {
    if (!analysis_.HasTaintedOperand(instruction)) return {};
    std::vector<Effect> effects = EffectsOf(module_, components_, instruction);
    std::erase_if(effects, [&](const Effect& effect) { return !analysis_.Of(effect.component).any(); });
    return effects;
  }

  // Returns the taints of what an OpCopyMemory sends out of the shader, if it has any.
  std::vector<Taint> CopiedOutBy(Instruction instruction) const {
    if (instruction.op() != spv::OpCopyMemory || IsInternal(module_.TypeOf(instruction[0])[1])) return {};
    const Place* source = memory_.PlaceOf(instruction[1]);
    return source == nullptr ? std::vector<Taint>() : analysis_.OfRead(instruction, *source);
  }

  // Labels the shadow of a scalar that leaves the shader, along with others that have `taints`.
  Id Leaving(Instruction instruction, Id shadow, const Subject& subject, Id user,
             std::span<const Taint> taints) {
    const bool is_store = instruction.op() == spv::OpStore || instruction.op() == spv::OpCopyMemory;
    const StoredPart part{subject.is_from_struct, subject.is_from_array, subject.is_named,
                          !std::ranges::all_of(taints, &Taint::any)};
    if (is_store && MayBePadding(editor_, instruction[0], part))
      return Labelled(shadow, subject, user, Level::kInfo, ", which leaves the shader and may go unread");
    return Labelled(shadow, subject, user, Level::kWarn, ", which leaves the shader");
  }

  void NoteCopyOut(Instruction copy, const Transfer& transfer, std::span<const Id> shadows) {
    const std::vector<Taint> taints = CopiedOutBy(copy);
    if (taints.empty()) return;
    Id least = set_;
    for (uint32_t i = 0; i < taints.size(); ++i) {
      least = Least(code_, least,
                    taints[i].origin == 0
                        ? shadows[i]
                        : Leaving(copy, shadows[i], subjects_.Of(*transfer.read, i), copy[1], taints));
    }
    reporter_.NoteEffect(code_, least, lines_->line());
  }

  void NoteEffects(Instruction instruction) {
    const std::vector<Effect> effects = TaintedEffectsOf(instruction);
    const bool is_held = instruction.op() == spv::OpStore && outputs_.IsAccessedBy(instruction);
    const bool releases = !is_held && outputs_.IsAccessedBy(instruction);
    const bool discards = EndsInvocation(instruction.op());
    if (effects.empty() && !is_held && !releases && !discards) return;
    used_.clear();
    Id least = set_;
    std::vector<Id> held(is_held ? components_.InValue(instruction[1]) : 0, set_);
    for (const auto [kind, component] : effects) {
      Id shadow = kind == Effect::kDecides ? Use(component, component.value) : ShadowOf(component);
      if (kind == Effect::kLeaves && analysis_.Of(component).origin != 0) {
        shadow = Leaving(instruction, shadow, subjects_.Of(component), component.value,
                         analysis_.OfValue(component.value));
      }
      if (is_held && kind == Effect::kLeaves) {
        held[component.index] = shadow;
      } else {
        least = Least(code_, least, shadow);
      }
    }
    if (least != set_) reporter_.NoteEffect(code_, least, lines_->line());
    if (is_held) outputs_.Hold(code_, instruction, held, lines_->line());
    if (releases) outputs_.Release(code_, instruction, reporter_);
    if (discards) outputs_.Discard(code_);
    editor_.InsertBefore(merge_.value_or(instruction), code_.Take());
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  Components components_;
  Memory memory_;
  ShadowMemory shadow_memory_;
  Analysis analysis_;
  Subjects subjects_;
  Reporter reporter_;
  HeldOutputs outputs_;
  Id set_ = 0;                                       // The constant kSet.
  std::unordered_map<Id, std::vector<Id>> shadows_;  // By value. Any that are missing are set.
  std::map<std::pair<Id, uint32_t>, Id> slots_;
  std::vector<Instruction> phis_;

  // These belong to the instruction that is being visited.
  Builder code_;
  const SourceLines* lines_ = nullptr;
  Id function_ = 0;
  std::optional<Instruction> merge_;            // Nothing may come between this and its branch.
  std::map<std::pair<Id, uint32_t>, Id> used_;  // What Use has returned.
};

}  // namespace
}  // namespace uninit

void CheckUninitialized(Editor& editor, Logger& logger) {
  try {
    uninit::ShadowPass(editor, logger).Run();
  } catch (const Error& error) {
    logger.Skip(fmt::format("uninit: the whole shader, for {}", error.what()));
  }
}

}  // namespace shaderlog::spirv
