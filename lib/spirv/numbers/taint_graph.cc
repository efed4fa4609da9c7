#include "lib/spirv/numbers/taint_graph.h"

#include "lib/base/error.h"
#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv::numbers {
namespace {

// In other stages, another invocation can read an output, or it is emitted before the end.
bool HasPrivateOutputs(Stage stage) { return stage == Stage::kVertex || stage == Stage::kFragment; }

}  // namespace

TaintGraph::TaintGraph(const Editor& editor, const TaintRules& rules)
    : module_(editor.module()),
      rules_(rules),
      follows_outputs_(HasPrivateOutputs(editor.entry().stage()) &&
                       rules.sink() != TaintRules::Sink::kAddress) {
  for (const std::span<const Instruction> function : editor.functions()) {
    for (const Instruction instruction : function) {
      if (instruction.op() == spv::OpFunctionParameter)
        parameters_[function.front()[1]].push_back(instruction[1]);
      for (const Id callback : CallbacksOf(module_, instruction)) callbacks_.insert(callback);
    }
  }
  for (const Instruction global : module_.part(Part::kGlobals)) {
    if (follows_outputs_ && global.op() == spv::OpVariable && global[2] == spv::StorageClassOutput)
      outputs_.push_back(global[1]);
  }
  before_sinks_.insert(outputs_.begin(), outputs_.end());
  for (const std::span<const Instruction> function : editor.functions()) {
    for (const Instruction instruction : function) {
      try {
        Add(instruction, function.front()[1]);
      } catch (const Error&) {
        continue;  // It fails again as it is rewritten, and is then counted as skipped.
      }
    }
  }
  Spread(forward_, after_faults_);
  Spread(backward_, before_sinks_);
}

void TaintGraph::Spread(const Edges& edges, std::unordered_set<Id>& reached) {
  for (std::vector<Id> pending(reached.begin(), reached.end()); !pending.empty();) {
    const auto next = edges.find(pending.back());
    pending.pop_back();
    if (next == edges.end()) continue;
    for (const Id id : next->second) {
      if (reached.insert(id).second) pending.push_back(id);
    }
  }
}

Id TaintGraph::VariableOf(Id pointer) const {
  if (!IsPointer(module_, pointer)) return 0;
  const uint32_t storage = module_.TypeOf(pointer)[1];
  if (storage != spv::StorageClassFunction && storage != spv::StorageClassPrivate &&
      !(storage == spv::StorageClassOutput && follows_outputs_))
    return 0;
  const PointerPath path(module_, pointer);
  const spv::Op root = module_.Definition(path.root).op();
  return !path.is_untyped && (root == spv::OpVariable || root == spv::OpFunctionParameter) ? path.root : 0;
}

std::span<const Id> TaintGraph::ParametersOf(Id function) const {
  const auto found = parameters_.find(function);
  return found == parameters_.end() ? std::span<const Id>() : found->second;
}

Id TaintGraph::AddressPassedBy(Instruction load) const {
  return rules_.sink() == TaintRules::Sink::kWrite && VariableOf(load[2]) != load[2] ? load[2] : 0;
}

Id TaintGraph::ExchangedBy(Instruction instruction) const {
  const std::optional<Exchange> exchange = ExchangeOf(instruction);
  return exchange && rules_.sink() == TaintRules::Sink::kWrite ? instruction[exchange->operand] : 0;
}

void TaintGraph::Link(Id from, Id to) {
  if (from == 0 || to == 0) return;
  forward_[from].push_back(to);
  backward_[to].push_back(from);
}

void TaintGraph::Add(Instruction instruction, Id function) {
  const Sinks sinks = SinksOf(instruction, function);
  before_sinks_.insert(sinks.certain.begin(), sinks.certain.end());
  before_sinks_.insert(sinks.possible.begin(), sinks.possible.end());
  if (sinks.selector) before_sinks_.insert(*sinks.selector);
  switch (instruction.op()) {
    case spv::OpLoad:
      Link(AddressPassedBy(instruction), instruction[1]);
      return Link(VariableOf(instruction[2]), instruction[1]);
    case spv::OpStore:
      return Link(instruction[1], VariableOf(instruction[0]));
    case spv::OpCopyMemory:
      if (VariableOf(instruction[0]) == 0 && rules_.sink() != TaintRules::Sink::kAddress)
        before_sinks_.insert(VariableOf(instruction[1]));
      return Link(VariableOf(instruction[1]), VariableOf(instruction[0]));
    case spv::OpFunctionCall:
      return AddCall(instruction);
    case spv::OpReturnValue:
      return Link(instruction[0], function);
    default:
      for (const Id value : DataOf(instruction)) Link(value, instruction[1]);
      if (rules_.MayFault(instruction)) after_faults_.insert(instruction[1]);
  }
}

void TaintGraph::AddCall(Instruction call) {
  const std::span parameters = ParametersOf(call[2]);
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Id argument = call[3 + i];
    if (VariableOf(parameters[i]) == 0) {
      Link(argument, parameters[i]);
    } else {
      Link(VariableOf(argument), parameters[i]);
      Link(parameters[i], VariableOf(argument));
    }
  }
  Link(call[2], call[1]);
}

// Returns the values that may taint an instruction's result.
std::vector<Id> TaintGraph::DataOf(Instruction instruction) const {
  std::vector<Id> data;
  switch (instruction.op()) {
    case spv::OpCompositeExtract:
    case spv::OpVectorExtractDynamic:
      return {instruction[2]};
    case spv::OpCompositeInsert:
    case spv::OpVectorInsertDynamic:
    case spv::OpVectorShuffle:
      return {instruction[2], instruction[3]};
    case spv::OpPhi:
      for (size_t at = 2; at < instruction.operand_count(); at += 2) data.push_back(instruction[at]);
      return data;
    case spv::OpSelect:
    case spv::OpCompositeConstruct:
    case spv::OpCopyLogical:
      return {instruction.From(2).begin(), instruction.From(2).end()};
    default:
      break;
  }
  if (const Id exchanged = ExchangedBy(instruction); exchanged != 0) return {exchanged};
  if (ChainOf(instruction) || BaseOfArithmetic(instruction)) {
    // A pointer's taint is that of its address, while a variable's id stands for its contents.
    for (const Id operand : instruction.From(2)) {
      if (VariableOf(operand) != operand) data.push_back(operand);
    }
  } else if (IsComputation(module_, instruction)) {
    const std::span inputs = InputsOf(instruction);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (rules_.Passes(instruction, i)) data.push_back(inputs[i]);
    }
  }
  return data;
}

std::vector<Id> TaintGraph::AddressesOf(Instruction instruction) const {
  switch (instruction.op()) {
    case spv::OpImageWrite:
      return {instruction[1]};
    case spv::OpImageRead:
    case spv::OpImageFetch:
    case spv::OpImageSparseRead:
    case spv::OpImageSparseFetch:
    case spv::OpImageTexelPointer:
    case spv::OpVectorExtractDynamic:
      return {instruction[3]};
    case spv::OpVectorInsertDynamic:
      return {instruction[4]};
    default:
      std::vector<Id> pointers;
      for (const Access& access : AccessesOf(module_, instruction)) {
        // The taint of a device address goes with it into a function.
        const bool is_passed_on =
            access.kind == Access::kEscape ||
            (instruction.op() == spv::OpFunctionCall && VariableOf(access.pointer) == 0);
        if (!is_passed_on && VariableOf(access.pointer) != access.pointer) pointers.push_back(access.pointer);
      }
      return pointers;
  }
}

// Returns what an instruction writes where others can read it, with the addresses.
std::vector<Id> TaintGraph::WrittenBy(Instruction instruction) const {
  if (instruction.op() == spv::OpImageWrite) return {instruction[1], instruction[2]};
  for (const Access& access : AccessesOf(module_, instruction)) {
    if (!access.IsWrite() || !access.IsExact() || VariableOf(access.pointer) != 0) continue;
    if (instruction.op() == spv::OpStore) return {instruction[0], instruction[1]};
    if (access.kind != Access::kAtomicWrite) return {access.pointer};
    const std::span operands = instruction.From(instruction.op() == spv::OpAtomicStore ? 0 : 2);
    return {operands.begin(), operands.end()};
  }
  return {};
}

// Whether an instruction takes no value that matters, or only passes its values on within the invocation.
bool TaintGraph::IsFollowed(Instruction instruction) const {
  switch (instruction.op()) {
    case spv::OpLine:
    case spv::OpLabel:
    case spv::OpBranch:
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge:
    case spv::OpFunction:
    case spv::OpVariable:
    case spv::OpLoad:
    case spv::OpCopyMemory:
    case spv::OpFunctionCall:
      return true;
    case spv::OpExtInst:
    case spv::OpExtInstWithForwardRefsKHR:
      if (module_.Definition(instruction[2]).StringAt(1).starts_with("NonSemantic.Shader.")) return true;
      [[fallthrough]];
    default:
      return IsComputation(module_, instruction) || ChainOf(instruction) || !DataOf(instruction).empty();
  }
}

TaintGraph::Sinks TaintGraph::SinksOf(Instruction instruction, Id function) const {
  const bool branches = instruction.op() == spv::OpBranchConditional || instruction.op() == spv::OpSwitch;
  if (branches && rules_.sink() != TaintRules::Sink::kAddress) return {.selector = instruction[0]};
  if (rules_.sink() == TaintRules::Sink::kWrite) return {WrittenBy(instruction)};
  Sinks sinks{AddressesOf(instruction)};
  if (rules_.sink() == TaintRules::Sink::kAddress) return sinks;
  switch (instruction.op()) {
    case spv::OpStore:
      if (VariableOf(instruction[0]) == 0) sinks.certain.push_back(instruction[1]);
      break;
    case spv::OpReturnValue:
      if (callbacks_.contains(function)) sinks.certain.push_back(instruction[0]);
      break;
    default:
      if (IsFollowed(instruction)) break;
      for (const Id word : instruction.From(ValueOf(module_, instruction) ? 2 : 0)) {
        if (VariableOf(word) == 0) sinks.possible.push_back(word);
      }
  }
  return sinks;
}

}  // namespace shaderlog::spirv::numbers
