#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/probes/flow.h"
#include "lib/spirv/probes/message.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/probes/trace_batcher.h"
#include "lib/spirv/probes/traced_values.h"

namespace shaderlog::spirv {
namespace {

// These opcodes have no value, but are traced because they explain what follows, or why nothing does.
bool IsEvent(spv::Op op) {
  return op == spv::OpControlBarrier || op == spv::OpCopyMemory || op == spv::OpEmitVertex ||
         op == spv::OpCopyMemorySized || CallsShader(op) || EndsInvocation(op);
}

// Any other composite is made of values that the trace has already.
bool IsLoadFromOutside(const Module& module, Instruction instruction) {
  if (instruction.op() != spv::OpLoad) return false;
  const uint32_t storage = module.TypeOf(instruction[2])[1];
  return storage != spv::StorageClassFunction && storage != spv::StorageClassPrivate;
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
      if (op == spv::OpFunction)
        parameters_ = instruction[1] == editor_.entry().function()
                          ? TracedConstantsOf(module_, editor_.functions())
                          : std::vector<Instruction>();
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
    const std::optional<Id> value = TracedValueOf(module_, instruction);
    if (!value) return;
    if (!IsPlainData(module_, module_.TypeOf(*value)))
      Fail("a value that holds addresses, or a type that it doesn't know");
    AddStep(instruction, value, source);
  }

  void AddStep(Instruction instruction, std::optional<Id> value, const SourceLine& source) {
    Step step{ValueOf(module_, instruction).value_or(0), OpName(instruction.op()),
              names_.OfInstruction(instruction), value ? names_.OfType(module_.TypeOf(*value)) : ""};
    Message message(batcher_.code(), names_);
    message.Text(step.Opening());
    if (value) message.Value(*value);
    const size_t value_words = message.words().size();
    if (value) AddPlace(instruction, message);
    Add(std::move(step), source, message);
    if (value && IsLoadFromOutside(module_, instruction)) AddRest(instruction, value_words, source);
  }

  // Adds steps for what didn't fit in a load's own. They have the load's id.
  void AddRest(Instruction load, size_t words_done, const SourceLine& source) {
    const std::vector<ValuePart> parts = PartsOf(module_, module_.TypeOf(load[1]));
    std::span<const ValuePart> rest(std::ranges::lower_bound(parts, words_done, {}, &ValuePart::first_word),
                                    parts.end());
    while (!rest.empty()) {
      Step step{load[1], OpName(load.op()), names_.Of(load[1]) + " continued",
                names_.OfType(module_.TypeOf(load[1]))};
      Message message(batcher_.code(), names_);
      message.Text(step.Opening() + "...");
      for (; !rest.empty() && message.words().size() < Message::kMaxWords; rest = rest.subspan(1))
        message.Text(", ").Value(load[1], rest.front());
      Add(std::move(step), source, message);
    }
  }

  // Adds the computed indices of an access to the message, as in " at [5][2]".
  void AddPlace(Instruction instruction, Message& message) const {
    const std::vector<Id> indices = TracedIndicesOf(module_, instruction);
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
  // They are logged in their function's first block. The entry point's are its specialization constants.
  std::vector<Instruction> parameters_;
  Id last_block_ = 0;  // A private variable with the current function's previous block.
};

}  // namespace

void Trace(Editor& editor, Logger& logger) { TracePass(editor, logger).Run(); }

}  // namespace shaderlog::spirv
