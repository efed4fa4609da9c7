#include "lib/spirv/probes/flow.h"

#include <algorithm>

#include "lib/base/text.h"
#include "lib/printf/argument.h"
#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/probes/names.h"

namespace shaderlog::spirv {
namespace {

// A function with no body has no label, and goes by its own id.
Id FirstLabelOf(std::span<const Instruction> function) {
  const auto label = std::ranges::find(function, spv::OpLabel, &Instruction::op);
  return label == function.end() ? function.front()[1] : (*label)[0];
}

template <typename Entry>
void AddOnce(std::vector<Entry>& list, Entry entry) {
  if (list.size() < BasicBlock::kMaxListed && std::ranges::count(list, entry) == 0)
    list.push_back(std::move(entry));
}

void AddExit(BasicBlock& block, Id to, const std::string& when) {
  const auto known = std::ranges::find(block.exits, to, &BasicBlock::Exit::to);
  if (known == block.exits.end()) return AddOnce(block.exits, {to, when});
  constexpr size_t kEnoughBytes = 32;
  if (!known->when.ends_with("...")) known->when += ", " + (known->when.size() < kEnoughBytes ? when : "...");
}

void AddExits(const Module& module, Instruction branch, BasicBlock& block) {
  if (branch.op() == spv::OpBranch) AddExit(block, branch[0], "");
  if (branch.op() == spv::OpBranchConditional) {
    AddExit(block, branch[1], "true");
    AddExit(block, branch[2], "false");
  }
  if (branch.op() != spv::OpSwitch) return;
  AddExit(block, branch[1], "default");
  const Instruction selector = module.TypeOf(branch[0]);
  const ArgumentType type{selector[2] != 0 ? ScalarKind::kSigned : ScalarKind::kUnsigned,
                          selector[1] == 64 ? uint8_t{64} : uint8_t{32}};
  for (size_t at = 2; at < branch.operand_count(); at += type.words() + 1) {
    std::string when = "case ";
    Scalar(type, branch.From(at, type.words()), 0).AppendTo(when);
    AddExit(block, branch[at + type.words()], when);
  }
}

bool DoesWork(const Module& module, Instruction instruction) {
  switch (instruction.op()) {
    case spv::OpLabel:
    case spv::OpLine:
    case spv::OpNoLine:
    case spv::OpVariable:
    case spv::OpPhi:
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge:
    case spv::OpBranch:
    case spv::OpBranchConditional:
    case spv::OpSwitch:
    case spv::OpFunctionEnd:
      return false;
    case spv::OpExtInst:
      return !module.Definition(instruction[2]).StringAt(1).starts_with("NonSemantic.Shader.");
    default:
      return true;
  }
}

// Describes the basic blocks of the functions that it is given.
class BlockLister {
 public:
  explicit BlockLister(const Module& module)
      : module_(module), names_(module), text_(module), lines_(module) {}

  void AddFunction(std::span<const Instruction> function) {
    const size_t first_block = blocks_.size();
    for (const Instruction instruction : function) {
      lines_.Visit(instruction);
      if (instruction.op() == spv::OpLabel)
        blocks_.push_back({{instruction[0], FirstLabelOf(function), names_.Of(function.front()[1])}});
      if (blocks_.size() != first_block) Add(instruction, blocks_.back());
    }
  }

  std::vector<PlacedBlock> Take() { return std::move(blocks_); }

 private:
  void Add(Instruction instruction, PlacedBlock& placed) {
    BasicBlock& block = placed.block;
    AddExits(module_, instruction, block);
    if (instruction.op() == spv::OpFunctionCall)
      AddOnce(block.calls, FirstLabelOf(module_.Function(instruction[2])));
    if (!DoesWork(module_, instruction)) return;
    // Compilers give no line to a return that the source leaves implicit, so it would get the one before.
    const SourceLine source = instruction.op() == spv::OpReturn ? SourceLine() : lines_.Current();
    if (block.lines.empty()) placed.source = source;
    const std::string code = text_.At(source);
    const std::string line = source.line == 0 ? names_.OfOperation(instruction)
                             : code.empty()   ? fmt::format("{}:{}", FileName(source.file), source.line)
                                              : fmt::format("{}: {}", source.line, code);
    AddOnce(block.lines, line.substr(0, BasicBlock::kMaxTextBytes));
  }

  const Module& module_;
  Names names_;
  SourceText text_;
  SourceLines lines_;
  std::vector<PlacedBlock> blocks_;
};

}  // namespace

std::vector<PlacedBlock> BlocksOf(const Module& module,
                                  std::span<const std::span<const Instruction>> functions) {
  BlockLister lister(module);
  for (const std::span<const Instruction> function : functions) lister.AddFunction(function);
  return lister.Take();
}

}  // namespace shaderlog::spirv
