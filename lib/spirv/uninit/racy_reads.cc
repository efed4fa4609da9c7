#include "lib/spirv/uninit/racy_reads.h"

#include <algorithm>

namespace shaderlog::spirv::uninit {
namespace {

bool IsSpeltAlike(const Module& module, Id first, Id second, int depth = 0) {
  constexpr int kMaxDepth = 8;
  if (first == second) return true;
  const Instruction a = module.Definition(first), b = module.Definition(second);
  if (depth == kMaxDepth || a.op() != b.op() || a.operand_count() != b.operand_count()) return false;
  const auto are_alike = [&](Id x, Id y) { return IsSpeltAlike(module, x, y, depth + 1); };
  if (a.op() == spv::OpLoad || a.op() == spv::OpCompositeExtract)
    return std::ranges::equal(a.From(3), b.From(3)) && are_alike(a[2], b[2]);
  const bool is_pure = a.op() == spv::OpAccessChain || (a.op() >= spv::OpConvertFToU && a.op() <= spv::OpNot);
  return is_pure && std::ranges::equal(a.From(2), b.From(2), are_alike);
}

// Whether the read surely misses what other invocations store there.
bool IsApart(const Module& module, const Place& stored, const Place& read) {
  bool is_own = false;
  for (size_t i = 0; i < std::min(stored.links.size(), read.links.size()); ++i) {
    const Id a = stored.links[i].index, b = read.links[i].index;
    const std::optional<uint32_t> fixed_a = module.Constant(a), fixed_b = module.Constant(b);
    if (fixed_a && fixed_b) {
      if (fixed_a != fixed_b) return true;
    } else if (IsSpeltAlike(module, a, b)) {
      is_own = true;
    } else {
      return false;
    }
  }
  return is_own;
}

}  // namespace

std::set<const uint32_t*> FindRacyReads(const Editor& editor, const Memory& memory) {
  constexpr size_t kMaxSteps = 1 << 20;  // It walks a function anew for each call.
  const auto is_shared = [](const Variable& variable) {
    return variable.storage == spv::StorageClassWorkgroup && variable.is_used && variable.obstacle.empty();
  };
  if (std::ranges::none_of(memory.variables(), [&](const auto& entry) { return is_shared(entry.second); }))
    return {};
  std::map<Id, std::span<const Instruction>> bodies;
  for (const std::span<const Instruction> body : editor.functions()) bodies[body.front()[1]] = body;

  std::set<const uint32_t*> racy;
  std::map<const Variable*, std::set<const Place*>> stores;  // Since the last barrier.
  std::vector<const Instruction*> stack{bodies[editor.entry().function()].data()};
  for (size_t steps = 0; !stack.empty() && steps < kMaxSteps; ++steps) {
    const Instruction instruction = *stack.back()++;
    const spv::Op op = instruction.op();
    if (op == spv::OpFunctionEnd) stack.pop_back();
    if (op == spv::OpFunctionCall) stack.push_back(bodies[instruction[2]].data());
    if (op == spv::OpControlBarrier || op == spv::OpControlBarrierWaitEXT) stores.clear();
    const Transfer transfer = memory.TransferOf(instruction);
    const auto is_apart = [&](const Place* stored) {
      return IsApart(editor.module(), *stored, *transfer.read);
    };
    if (transfer.read != nullptr && !std::ranges::all_of(stores[transfer.read->variable], is_apart))
      racy.insert(instruction.words().data());
    if (transfer.written != nullptr && is_shared(*transfer.written->variable))
      stores[transfer.written->variable].insert(transfer.written);
  }
  return racy;
}

}  // namespace shaderlog::spirv::uninit
