#include "lib/spirv/probes/divergence.h"

#include <algorithm>
#include <set>
#include <utility>

#include "lib/base/error.h"
#include "lib/spirv/probes/access.h"
#include "lib/spirv/probes/operations.h"

namespace shaderlog::spirv {
namespace {

// Returns the blocks that can follow one, without passing `stop`.
std::set<size_t> BlocksAfter(const ControlFlow& flow, size_t start, std::optional<size_t> stop) {
  std::set<size_t> blocks;
  for (std::vector<size_t> open{start}; !open.empty();) {
    const size_t block = open.back();
    open.pop_back();
    for (const size_t next : flow.blocks()[block].successors) {
      if (next != stop && blocks.insert(next).second) open.push_back(next);
    }
  }
  return blocks;
}

// Whether its result is the same wherever its operands are.
bool DependsOnlyOnOperands(const Module& module, Instruction instruction) {
  const spv::Op op = instruction.op();
  const uint32_t glsl = GlslInstructionOf(module, instruction);
  return (IsComputation(module, instruction) && (glsl == 0 || !IsPointer(module, instruction[4]))) ||
         (op >= spv::OpVectorExtractDynamic && op <= spv::OpCopyObject) || op == spv::OpSelect ||
         ChainOf(instruction);
}

}  // namespace

Divergence::Divergence(const Editor& editor) : module_(editor.module()) {
  try {
    std::vector<Function> functions;
    for (const std::span<const Instruction> body : editor.functions()) {
      functions.push_back({body, ControlFlow(module_, body)});
      if (body.front()[1] != editor.entry().function())
        callees_discard_ |= std::ranges::any_of(body, EndsInvocation, &Instruction::op);
      for (const Instruction instruction : body) {
        if (instruction.op() == spv::OpFunctionParameter) varying_.insert(instruction[1]);
        for (const Id callback : CallbacksOf(module_, instruction)) divergent_.insert(callback);
      }
    }
    const auto known = [&] { return varying_.size() + divergent_.size() + joins_.size(); };
    for (size_t before = SIZE_MAX; std::exchange(before, known()) != known();) {
      for (const Function& function : functions) {
        for (size_t block = 0; block < function.flow.blocks().size(); ++block) VisitBlock(function, block);
      }
    }
    is_solved_ = true;
  } catch (const Error&) {
    is_solved_ = false;
  }
}

void Divergence::VisitBlock(const Function& function, size_t block) {
  const ControlFlow::Block& place = function.flow.blocks()[block];
  const Id label = function.body[place.label][0];
  if (divergent_.contains(function.body.front()[1])) divergent_.insert(label);
  bool may_discard = false;
  for (size_t at = place.label + 1; at < place.tail; ++at) {
    Visit(function.body[at], label);
    may_discard |= callees_discard_ && function.body[at].op() == spv::OpFunctionCall;
  }
  if (may_discard) {
    divergent_.insert(label);
    Diverge(function, block, std::nullopt);
  } else if (place.successors.size() > 1 && varying_.contains(function.body[place.terminator][0])) {
    Diverge(function, block, place.merge);
  }
}

void Divergence::Visit(Instruction instruction, Id label) {
  const bool is_divergent = divergent_.contains(label);
  if (is_divergent && instruction.op() == spv::OpFunctionCall) divergent_.insert(instruction[2]);
  for (const Access& access : AccessesOf(module_, instruction)) {
    const bool stores_uniformly = instruction.op() == spv::OpStore && access.kind == Access::kWrite &&
                                  !is_divergent && !varying_.contains(instruction[1]) &&
                                  !varying_.contains(access.pointer);
    const uint32_t storage = module_.TypeOf(access.pointer)[1];
    const bool is_own = storage == spv::StorageClassFunction || storage == spv::StorageClassPrivate;
    if (is_own && !access.IsRead() && !stores_uniformly) varying_.insert(RootOf(module_, access.pointer));
  }
  if (ValueOf(module_, instruction) && Varies(instruction, label)) varying_.insert(instruction[1]);
}

// A literal may be taken for a value that varies, which errs on the safe side.
bool Divergence::Varies(Instruction instruction, Id label) const {
  if (std::ranges::any_of(instruction.From(2), [&](Id operand) { return varying_.contains(operand); }))
    return true;
  switch (instruction.op()) {
    case spv::OpVariable:
      return false;
    case spv::OpPhi:
      return divergent_.contains(label) || joins_.contains(label);
    case spv::OpLoad:
      return !HoldsUniformData(instruction[2]);
    default:
      return !DependsOnlyOnOperands(module_, instruction);
  }
}

bool Divergence::HoldsUniformData(Id pointer) const {
  const PointerPath path(module_, pointer);
  switch (path.storage) {
    case spv::StorageClassFunction:
    case spv::StorageClassPrivate:
    case spv::StorageClassPushConstant:
      return true;
    case spv::StorageClassUniform:  // Older modules keep their storage buffers there too.
      return std::ranges::none_of(path.links, [&](const PointerPath::Link& link) {
        return module_.Decoration(link.container[0], spv::DecorationBufferBlock).has_value();
      });
    case spv::StorageClassInput:
      return module_.Decoration(path.root, spv::DecorationBuiltIn) == spv::BuiltInWorkgroupId;
    default:
      return false;
  }
}

// Invocations part at the end of a block. They meet again at its merge block, unless one can get past that.
void Divergence::Diverge(const Function& function, size_t block, std::optional<size_t> merge) {
  const std::vector<ControlFlow::Block>& blocks = function.flow.blocks();
  const auto label_of = [&](size_t number) { return function.body[blocks[number].label][0]; };
  if (!forks_.insert(label_of(block)).second) return;
  std::set<size_t> apart = BlocksAfter(function.flow, block, merge);
  if (std::ranges::any_of(apart,
                          [&](size_t each) { return each == block || blocks[each].successors.empty(); }))
    apart = BlocksAfter(function.flow, block, std::nullopt);
  for (const size_t each : apart) divergent_.insert(label_of(each));
  if (merge) joins_.insert(label_of(*merge));
}

}  // namespace shaderlog::spirv
