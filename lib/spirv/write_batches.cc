#include "lib/spirv/write_batches.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "lib/base/error.h"
#include "lib/spirv/control_flow.h"
#include "lib/spirv/interruptions.h"

namespace shaderlog::spirv {
namespace {

// A batch's operands stay in registers until its end, and allocating too many of those is slow too.
constexpr size_t kMaxBatchOperands = 512;
// A batch shares its writers if that leaves at most one in so many of their accesses.
constexpr size_t kLeastSaving = 4;
// The most rounds that shared writers spend on a write, besides one for each operand.
constexpr uint64_t kRoundsOfWrite = 8;
constexpr uint64_t kUnboundedRounds = UINT32_MAX;

// Returns the nodes that `first` leads to, each after all that it leads to. `successors` may return nothing,
// which ends the search with no result.
template <typename Node, typename Successors>
std::optional<std::vector<Node>> PostorderFrom(Node first, const Successors& successors) {
  std::vector<Node> order;
  std::unordered_set<Node> seen;
  std::vector<std::pair<Node, bool>> stack{{first, false}};
  while (!stack.empty()) {
    const auto [node, is_finished] = stack.back();
    stack.pop_back();
    if (is_finished) {
      order.push_back(node);
    } else if (seen.insert(node).second) {
      const std::optional<std::vector<Node>> next = successors(node);
      if (!next) return std::nullopt;
      stack.emplace_back(node, true);
      for (const Node successor : *next) stack.emplace_back(successor, false);
    }
  }
  return order;
}

// What a function's callers must know of it.
struct CallSummary {
  bool interrupts = false;  // Whether the caller's batch must end ahead of the call.
  // The buffers that it accesses before it does anything else of note. They count as the call's accesses.
  std::vector<BufferDescriptor> first_buffers;
  std::optional<size_t> last_batch;  // The batch that it leaves to its caller.
  uint64_t rounds = 0;               // The most that its loops take, if every batch is shared.
};

// What is known of the whole module so far.
struct BatchSearch {
  const Module& module;
  const Target& target;
  std::unordered_map<Id, const WriterFamily*> writers;  // By function.
  std::unordered_map<Id, CallSummary> summaries;        // By function.
  std::vector<WriteBatch> batches;
};

// Finds the batches of one function, whose callees must have their summaries.
class BatchFinder {
 public:
  BatchFinder(BatchSearch& search, std::span<const Instruction> function, bool has_caller)
      : search_(search),
        function_(function),
        has_caller_(has_caller),
        flow_(search.module, function),
        blocks_(flow_.blocks()),
        notes_(blocks_.size()) {}

  CallSummary Run() {
    for (size_t block = 0; block < blocks_.size(); ++block) {
      if (blocks_[block].is_reachable) FindEvents(block);
    }
    for (size_t block = 0; block < blocks_.size(); ++block) {
      if (blocks_[block].is_reachable && !notes_[block].is_done) Follow(block);
    }
    summary_.rounds = std::min(summary_.rounds, kUnboundedRounds);
    return summary_;
  }

 private:
  // An instruction that interrupts, or joins a batch, or does both in that order.
  struct Event {
    Instruction instruction;
    bool interrupts = false;
    std::vector<Write> writes;
    std::optional<size_t> callee_batch;
  };

  struct BlockNotes {
    std::vector<Event> events;
    uint64_t runs = 1;            // For a continue target, the most rounds that its loop takes.
    bool ends_construct = false;  // It is a merge block or a continue target.
    bool is_done = false;
  };

  void FindEvents(size_t number) {
    const ControlFlow::Block& block = blocks_[number];
    if (block.merge) notes_[*block.merge].ends_construct = true;
    if (block.continue_target) {
      notes_[*block.continue_target].ends_construct = true;
      notes_[*block.continue_target].runs = RoundsOf(block);
      summary_.rounds += notes_[*block.continue_target].runs;
    }
    std::vector<Event>& events = notes_[number].events;
    for (size_t at = block.body; at < block.tail; ++at) {
      Event event{function_[at]};
      const Interruption interruption =
          event.instruction.op() == spv::OpFunctionCall
              ? VisitCall(event, notes_[number].runs)
              : InterruptionBy(search_.module, event.instruction, search_.target);
      event.interrupts = interruption.is_possible;
      for (const BufferDescriptor buffer : interruption.buffers) {
        if (!IsFirstUse(buffer, at)) continue;
        if (number == 0 && events.empty()) {
          summary_.first_buffers.push_back(buffer);
        } else {
          event.interrupts = true;
        }
      }
      if (event.interrupts || !event.writes.empty()) events.push_back(std::move(event));
    }
  }

  // It knows the count of the loops that the passes make with FunctionBuilder::Repeat, and of no others.
  uint64_t RoundsOf(const ControlFlow::Block& header) const {
    const Module& module = search_.module;
    if (header.successors.size() != 1 || header.successors.front() != header.continue_target)
      return kUnboundedRounds;
    const Instruction round = function_[header.label + 1];
    const Instruction branch = function_[blocks_[header.successors.front()].terminator];
    if (round.op() != spv::OpPhi || round.operand_count() != 6 || branch.op() != spv::OpBranchConditional ||
        branch[1] != function_[header.label][0] || branch[2] != function_[header.tail][0]) {
      return kUnboundedRounds;
    }
    const Instruction next = module.Definition(round[4]);
    const Instruction test = module.Definition(branch[0]);
    const bool counts = module.Constant(round[2]) == 0U && next.op() == spv::OpIAdd && next[2] == round[1] &&
                        module.Constant(next[3]) == 1U && test.op() == spv::OpULessThan &&
                        test[2] == next[1] && module.TypeOf(next[1])[1] == 32;
    return counts ? std::max(module.Constant(test[3]).value_or(UINT32_MAX), 1U) : kUnboundedRounds;
  }

  void AddRounds(uint64_t rounds, uint64_t times) {
    summary_.rounds += std::min(rounds * times, kUnboundedRounds);
  }

  Interruption VisitCall(Event& event, uint64_t runs) {
    const Id callee = event.instruction[2];
    if (const auto writer = search_.writers.find(callee); writer != search_.writers.end()) {
      event.writes = {{event.instruction, writer->second}};
      AddRounds(event.writes.front().operands().size() + kRoundsOfWrite, runs);
      return {};
    }
    const auto found = search_.summaries.find(callee);
    if (found == search_.summaries.end()) Fail("malformed SPIR-V: function %{} calls itself", callee);
    const CallSummary& summary = found->second;
    event.callee_batch = summary.last_batch;
    if (summary.last_batch) event.writes = search_.batches[*summary.last_batch].writes;
    AddRounds(summary.rounds, runs);
    return {summary.interrupts, summary.first_buffers};
  }

  // Returns whether some path gets to this access with no earlier one to the buffer.
  bool IsFirstUse(BufferDescriptor buffer, size_t at) {
    constexpr size_t kMaxRemembered = 8;  // So that the search takes linear time.
    std::vector<size_t>& uses = first_uses_[buffer];
    if (std::ranges::any_of(uses, [&](size_t use) { return flow_.AlwaysPrecedes(use, at); })) return false;
    if (uses.size() == kMaxRemembered) uses.erase(uses.begin());
    uses.push_back(at);
    return true;
  }

  // Batches the blocks that follow one another from this one on, at one depth of nesting.
  void Follow(size_t first) {
    for (std::optional<size_t> number = first; number;) {
      const ControlFlow::Block& block = blocks_[*number];
      notes_[*number].is_done = true;
      for (const Event& event : notes_[*number].events) {
        if (event.interrupts || !HasRoomFor(OperandsOf(event.writes))) EndBatch(event.instruction);
        Add(event);
      }
      const std::optional<size_t> next = NextAfter(block);
      const bool goes_on =
          next && (block.merge ? AddAllBetween(*number, next) : blocks_[*next].predecessors.size() == 1);
      if (!goes_on) {
        if (has_caller_ && first == 0 && AddAllBetween(*number, std::nullopt)) return LeaveBatchToCaller();
        EndBatch(function_[block.tail]);
      }
      number = next;
    }
  }

  std::optional<size_t> NextAfter(const ControlFlow::Block& block) const {
    std::optional<size_t> next = block.merge;
    if (!next && block.successors.size() == 1 && !notes_[block.successors.front()].ends_construct)
      next = block.successors.front();
    return next && blocks_[*next].is_reachable && !notes_[*next].is_done ? next : std::nullopt;
  }

  // Adds the blocks that come after `from` and before `to`, or else before the function returns. It does
  // nothing and returns false unless they fit in one batch.
  bool AddAllBetween(size_t from, std::optional<size_t> to) {
    size_t operands = 0;
    const auto successors = [&](size_t number) -> std::optional<std::vector<size_t>> {
      const ControlFlow::Block& block = blocks_[number];
      const spv::Op last = function_[block.terminator].op();
      const bool returns = last == spv::OpReturn || last == spv::OpReturnValue;
      if (block.continue_target || (block.successors.empty() && (to || !returns))) return std::nullopt;
      if (number != from && notes_[number].is_done) return std::nullopt;
      for (const Event& event : number == from ? std::span<Event>() : notes_[number].events) {
        operands += OperandsOf(event.writes);
        if (event.interrupts || operands > kMaxBatchOperands) return std::nullopt;
      }
      std::vector<size_t> next = block.successors;
      if (to) std::erase(next, *to);
      return next;
    };
    std::optional<std::vector<size_t>> between = PostorderFrom(from, successors);
    if (!between) return false;
    between->pop_back();
    std::ranges::reverse(*between);
    if (!HasRoomFor(operands)) EndBatch(function_[blocks_[from].tail]);
    for (const size_t number : *between) {
      notes_[number].is_done = true;
      for (const Event& event : notes_[number].events) Add(event);
    }
    return true;
  }

  static size_t OperandsOf(std::span<const Write> writes) {
    size_t operands = 0;
    for (const Write& write : writes) operands += write.operands().size();
    return operands;
  }

  bool HasRoomFor(size_t operands) const { return OperandsOf(batch_.writes) + operands <= kMaxBatchOperands; }

  void Add(const Event& event) {
    if (event.writes.empty()) return;
    batch_.members.push_back({event.instruction, event.callee_batch});
    batch_.writes.insert(batch_.writes.end(), event.writes.begin(), event.writes.end());
  }

  void EndBatch(Instruction end) {
    summary_.interrupts = true;
    if (batch_.members.empty()) return;
    batch_.end = end;
    search_.batches.push_back(std::exchange(batch_, {}));
  }

  void LeaveBatchToCaller() {
    if (batch_.members.empty()) return;
    summary_.last_batch = search_.batches.size();
    search_.batches.push_back(std::exchange(batch_, {}));
  }

  BatchSearch& search_;
  std::span<const Instruction> function_;
  bool has_caller_;
  ControlFlow flow_;
  const std::vector<ControlFlow::Block>& blocks_;
  std::vector<BlockNotes> notes_;  // By block.
  std::map<BufferDescriptor, std::vector<size_t>> first_uses_;
  WriteBatch batch_;
  CallSummary summary_;
};

bool IsWorthSharing(const WriteBatch& batch) {
  std::set<const WriterFamily*> families;
  size_t apart = 0, shared = 0;
  for (const Write& write : batch.writes) {
    apart += write.family->accesses + write.words();
    if (families.insert(write.family).second) shared += write.family->accesses;
  }
  return apart >= kLeastSaving * shared;
}

// A function has one body, so it leaves its batch to all its callers or to none.
void ChooseShared(std::vector<WriteBatch>& batches) {
  for (WriteBatch& batch : batches) batch.is_shared = IsWorthSharing(batch);
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (WriteBatch& batch : batches) {
      for (const WriteBatch::Member& member : batch.members) {
        if (!member.callee_batch || batches[*member.callee_batch].is_shared == batch.is_shared) continue;
        batches[*member.callee_batch].is_shared = batch.is_shared = has_changed = true;
      }
    }
  }
}

std::vector<Id> CalleesOf(std::span<const Instruction> function) {
  std::vector<Id> callees;
  for (const Instruction instruction : function) {
    if (instruction.op() == spv::OpFunctionCall) callees.push_back(instruction[2]);
  }
  return callees;
}

}  // namespace

std::vector<WriteBatch> FindWriteBatches(const Module& module, EntryPoint entry,
                                         const std::deque<WriterFamily>& families, const Target& target) {
  BatchSearch search{module, target};
  for (const WriterFamily& family : families) {
    for (const auto& [words, function] : family.functions) search.writers[function] = &family;
  }
  const auto callees = [&](Id function) { return std::optional(CalleesOf(module.Function(function))); };
  for (const Id function : PostorderFrom(entry.function(), callees).value_or(std::vector<Id>())) {
    if (search.writers.contains(function)) continue;
    CallSummary summary = BatchFinder(search, module.Function(function), function != entry.function()).Run();
    search.summaries.emplace(function, std::move(summary));
  }
  if (search.summaries[entry.function()].rounds <= target.driver_rounds) ChooseShared(search.batches);
  return std::move(search.batches);
}

}  // namespace shaderlog::spirv
