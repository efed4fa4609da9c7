#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/probes/flow.h"
#include "lib/spirv/probes/message.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/probes/trace_batcher.h"

namespace shaderlog::spirv {
namespace {

// These opcodes have no value, but are traced because they explain what follows, or why nothing does.
bool IsEvent(spv::Op op) {
  return op == spv::OpControlBarrier || op == spv::OpCopyMemory || op == spv::OpEmitVertex ||
         op == spv::OpCopyMemorySized || CallsShader(op) || EndsInvocation(op);
}

// These instructions aren't traced, since their values differ from run to run whatever the shader does.
bool IsArbitrary(const Module& module, Instruction instruction) {
  const spv::Op op = instruction.op();
  return op == spv::OpUndef || op == spv::OpReadClockKHR || op == spv::OpConvertPtrToU ||
         (op == spv::OpBitcast && IsPointerType(module.TypeOf(instruction[2])));
}

bool IsNoData(Instruction type) {
  switch (type.op()) {
    case spv::OpTypeVoid:
    case spv::OpTypePointer:
    case spv::OpTypeUntypedPointerKHR:
    case spv::OpTypeTensorARM:
    case spv::OpTypeImage:
    case spv::OpTypeSampler:
    case spv::OpTypeSampledImage:
    case spv::OpTypeAccelerationStructureKHR:
      return true;
    default:
      return false;
  }
}

// Returns the value that an instruction makes or stores.
std::optional<Id> SubjectOf(const Module& module, Instruction instruction) {
  if (instruction.op() == spv::OpStore) return instruction[1];
  if (instruction.op() == spv::OpImageWrite || instruction.op() == spv::OpTensorWriteARM)
    return instruction[2];
  if (instruction.op() == spv::OpAtomicStore) return instruction[3];
  return IsArbitrary(module, instruction) ? std::nullopt : ValueOf(module, instruction);
}

// Adds a trace to one entry point: a step for each block and each value.
class TracePass {
 public:
  TracePass(Editor& editor, Logger& logger)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        names_(module_),
        text_(module_),
        batcher_(editor, logger, &CompactPacketWriter::OpenWhereTraced) {
    for (PlacedBlock& placed : BlocksOf(module_, editor.functions())) {
      const Id label = placed.block.label;
      blocks_.emplace(label, std::move(placed));
    }
  }

  void Run() {
    Walk(editor_, logger_, "trace", [&](Instruction instruction, const SourceLines& lines) {
      const spv::Op op = instruction.op();
      if (IsEvent(op)) AddStep(instruction, std::nullopt, lines.Current());
      batcher_.FlushBefore(instruction);
      if (op == spv::OpFunction) parameters_.clear();
      if (op == spv::OpFunctionParameter) return parameters_.push_back(instruction);
      if (op == spv::OpLabel) return Enter(blocks_.at(instruction[0]));
      AddValue(instruction, lines.Current());
    });
  }

 private:
  void Enter(const PlacedBlock& placed) {
    const BasicBlock& block = placed.block;
    const bool is_first = block.label == block.function;
    Builder& code = batcher_.code();
    if (is_first) last_block_ = editor_.AddPrivate(editor_.Uint());
    const Id before = is_first ? code.Constant(0) : code.Uint(spv::OpLoad, {last_block_});
    code.Statement(spv::OpStore, {last_block_, code.Constant(block.label)});

    Step step{block.label, OpName(spv::OpLabel),
              fmt::format("block %{} of {}", block.label, block.function_name)};
    step.block = block;
    Message message(code, names_);
    message.Text(step.Opening() + ", from %").Word(before);
    Add(std::move(step), placed.source, message);
    const std::vector<Instruction> parameters = std::exchange(parameters_, {});
    for (const Instruction parameter : parameters) AddValue(parameter, placed.source);
  }

  void AddValue(Instruction instruction, const SourceLine& source) {
    const std::optional<Id> value = SubjectOf(module_, instruction);
    if (!value || IsNoData(module_.TypeOf(*value))) return;
    if (!IsPlainData(module_, module_.TypeOf(*value)))
      Fail("a value that holds addresses, or a type that it doesn't know");
    AddStep(instruction, value, source);
  }

  void AddStep(Instruction instruction, std::optional<Id> value, const SourceLine& source) {
    Step step{ValueOf(module_, instruction).value_or(0), OpName(instruction.op()),
              names_.OfInstruction(instruction), value ? names_.OfType(module_.TypeOf(*value)) : ""};
    Message message(batcher_.code(), names_);
    message.Text(step.Opening());
    if (value) AddPlace(instruction, message.Value(*value));
    Add(std::move(step), source, message);
  }

  // Adds the computed indices of an access to the message, as in " at [5][2]".
  void AddPlace(Instruction instruction, Message& message) const {
    constexpr size_t kMaxIndices = 8;
    std::vector<Id> indices;
    if (instruction.op() == spv::OpImageWrite) indices.push_back(instruction[1]);
    for (const Access& access : AccessesOf(module_, instruction)) {
      if (!access.IsExact()) continue;
      for (const PointerPath::Link& link : PointerPath(module_, access.pointer).links) {
        if (!module_.Constant(link.index) && indices.size() < kMaxIndices) indices.push_back(link.index);
      }
    }
    if (!indices.empty()) message.Text(" at ");
    for (const Id index : indices) message.Text("[").Value(index).Text("]");
  }

  void Add(Step step, const SourceLine& source, const Message& message) {
    if (message.words().size() > logger_.max_argument_words()) Fail("a value that is too large for a record");
    step.code = text_.At(source);
    batcher_.Add({.level = Level::kTrace,
                  .source = source,
                  .format = message.Format(),
                  .detail = std::make_shared<Step>(std::move(step))},
                 message.words());
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  Names names_;
  SourceText text_;
  TraceBatcher batcher_;
  std::map<Id, PlacedBlock> blocks_;
  std::vector<Instruction> parameters_;  // They are logged in their function's first block.
  Id last_block_ = 0;                    // A private variable with the current function's previous block.
};

}  // namespace

void Trace(Editor& editor, Logger& logger) { TracePass(editor, logger).Run(); }

}  // namespace shaderlog::spirv
