#include "lib/spirv/probes/access_roles.h"

#include <algorithm>
#include <map>
#include <set>

#include "lib/base/error.h"
#include "lib/spirv/probes/access.h"

namespace shaderlog::spirv {
namespace {

using AccessRole = SharedAccessEvent::Role;

bool IsSharedStorage(uint32_t storage) {
  return storage == spv::StorageClassWorkgroup || storage == spv::StorageClassStorageBuffer ||
         storage == spv::StorageClassUniform || storage == spv::StorageClassPhysicalStorageBuffer;
}

bool IsCompareExchange(spv::Op op) {
  return op == spv::OpAtomicCompareExchange || op == spv::OpAtomicCompareExchangeWeak;
}

// Returns the operands that may be ids. A literal among them can only make a read seem to decide more.
std::span<const Id> InputsOf(const Module& module, Instruction instruction) {
  switch (instruction.op()) {
    case spv::OpLine:
    case spv::OpLabel:
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge:
      return {};
    case spv::OpExtInst:
      return instruction.From(4);
    case spv::OpLoad:
    case spv::OpCompositeExtract:
      return instruction.From(2, 1).first(1);
    case spv::OpBranchConditional:
    case spv::OpSwitch:
      return instruction.From(0, 1).first(1);
    default:
      return instruction.From(ValueOf(module, instruction) ? 2 : 0);
  }
}

// A variable, or the type behind an address, and then the struct members on the way to an access.
using MemberPath = std::vector<uint32_t>;

MemberPath MemberPathOf(const Module& module, const PointerPath& path) {
  MemberPath members{module.IsGlobal(path.root) ? path.root : module.TypeOf(path.root)[0]};
  for (const auto& [container, index] : path.links) {
    if (container.op() == spv::OpTypeStruct) members.push_back(module.Constant(index).value_or(0));
  }
  return members;
}

// The entry point's instructions, with what each one's operands and execution depend on. It takes the blocks
// of a construct to lie between its header and its merge, where compilers put them.
class DependenceGraph {
 public:
  struct Node {
    Instruction instruction;
    size_t function = 0;
    std::optional<size_t> guard;  // The branch of the innermost selection around it.
  };
  struct Loop {
    size_t begin = 0, end = 0;
    std::vector<size_t> exits;
  };

  explicit DependenceGraph(const Editor& editor) : module_(editor.module()) {
    for (const std::span<const Instruction> function : editor.functions()) AddFunction(function);
  }

  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Loop>& loops() const { return loops_; }
  std::span<const size_t> SourcesOf(Id id) const {
    const auto found = sources_.find(id);
    return found == sources_.end() ? std::span<const size_t>() : found->second;
  }

  // Returns the nodes that `pending` depend on, and those themselves.
  std::vector<size_t> Slice(std::vector<size_t> pending) const {
    std::vector<size_t> slice;
    std::vector<bool> is_taken(nodes_.size());
    std::unordered_set<Id> followed{0};
    while (!pending.empty()) {
      const size_t index = pending.back();
      pending.pop_back();
      if (is_taken[index]) continue;
      is_taken[index] = true;
      slice.push_back(index);
      const Node& node = nodes_[index];
      if (node.guard) pending.push_back(*node.guard);
      for (const Id input : InputsOf(module_, node.instruction)) {
        if (followed.insert(input).second) std::ranges::copy(SourcesOf(input), std::back_inserter(pending));
      }
    }
    return slice;
  }

 private:
  struct Construct {
    Id merge = 0;
    std::optional<size_t> guard, loop;
  };

  void AddFunction(std::span<const Instruction> function) {
    const size_t first = nodes_.size();
    std::vector<Construct> open(1);
    for (const Instruction instruction : function) {
      const size_t index = nodes_.size();
      const spv::Op op = instruction.op();
      if (op == spv::OpLabel) Close(open, instruction[0]);
      nodes_.push_back({instruction, first, open.back().guard});
      if (op == spv::OpSelectionMerge) open.push_back({instruction[0], index + 1});
      if (op == spv::OpLoopMerge) {
        open.push_back({instruction[0], open.back().guard, loops_.size()});
        loops_.push_back({label_, first + function.size()});
      }
      if (op == spv::OpLabel) sources_[instruction[0]].push_back(label_ = index);
      if (op == spv::OpReturnValue) sources_[function.front()[1]].push_back(index);
      if (op == spv::OpStore) sources_[VariableOf(instruction[0])].push_back(index);
      if (const std::optional<Id> result = ValueOf(module_, instruction)) sources_[*result].push_back(index);
      for (const Construct& construct : open) {
        if (construct.loop && Leaves(instruction, construct.merge))
          loops_[*construct.loop].exits.push_back(index);
      }
    }
  }

  void Close(std::vector<Construct>& open, Id label) {
    const auto closed = std::find_if(open.begin() + 1, open.end(),
                                     [&](const Construct& construct) { return construct.merge == label; });
    for (auto each = closed; each != open.end(); ++each) {
      if (const std::optional<size_t> loop = each->loop) loops_[*loop].end = nodes_.size();
    }
    open.erase(closed, open.end());
  }

  static bool Leaves(Instruction instruction, Id merge) {
    const spv::Op op = instruction.op();
    if (op == spv::OpReturn || op == spv::OpReturnValue) return true;
    return (op == spv::OpBranch || op == spv::OpBranchConditional) &&
           std::ranges::count(instruction.From(0), merge) != 0;
  }

  // What is stored in a buffer isn't followed.
  Id VariableOf(Id pointer) const {
    const uint32_t storage = module_.TypeOf(pointer)[1];
    if (IsSharedStorage(storage) && storage != spv::StorageClassWorkgroup) return 0;
    return PointerPath(module_, pointer).root;
  }

  const Module& module_;
  std::vector<Node> nodes_;
  std::vector<Loop> loops_;
  size_t label_ = 0;
  // By id: its definition, the stores to it, or the returns of the function that it names.
  std::unordered_map<Id, std::vector<size_t>> sources_;
};

// Finds the polls and the guesses.
class ReadClassifier {
 public:
  ReadClassifier(const Editor& editor, const AccessRoles& roles) : graph_(editor) {
    const Module& module = editor.module();
    for (size_t index = 0; index < graph_.nodes().size(); ++index) {
      const auto& [instruction, function, guard] = graph_.nodes()[index];
      const std::vector<Access> accesses = AccessesOf(module, instruction);
      if (accesses.size() != 1 || !accesses[0].IsExact()) continue;
      const PointerPath path(module, accesses[0].pointer);
      if (!IsSharedStorage(path.storage)) continue;
      const SharedAccessEvent::Kind kind = roles.KindOf(instruction, accesses[0]);
      if (kind == SharedAccessEvent::Kind::kRead || kind == SharedAccessEvent::Kind::kAtomicRead) {
        reads_[index] = {MemberPathOf(module, path), IsCoherent(module, instruction, accesses[0])};
      } else if (kind == SharedAccessEvent::Kind::kAtomicWrite && instruction.op() != spv::OpAtomicStore) {
        std::vector<size_t>& deciders = update_deciders_[MemberPathOf(module, path)];
        if (guard) deciders.push_back(*guard);
        if (IsCompareExchange(instruction.op()))
          std::ranges::copy(graph_.SourcesOf(instruction[7]), std::back_inserter(deciders));
      }
    }
  }

  std::unordered_map<Id, AccessRole> Classify() const {
    std::unordered_map<Id, AccessRole> roles;
    if (std::ranges::any_of(reads_, [](const auto& entry) { return entry.second.is_coherent; })) {
      for (const DependenceGraph::Loop& loop : graph_.loops()) {
        for (const size_t poll : PollsOf(loop)) roles[ResultOf(poll)] = AccessRole::kPoll;
      }
    }
    for (const auto& [members, deciders] : update_deciders_) {
      for (const size_t index : graph_.Slice(deciders)) {
        const auto read = reads_.find(index);
        if (read != reads_.end() && read->second.members == members)
          roles[ResultOf(index)] = AccessRole::kGuess;
      }
    }
    return roles;
  }

 private:
  struct Read {
    MemberPath members;
    bool is_coherent = false;
  };

  Id ResultOf(size_t node) const { return graph_.nodes()[node].instruction[1]; }

  // A loop polls what it reads anew to decide whether to leave. Its first read may come ahead of it.
  std::vector<size_t> PollsOf(const DependenceGraph::Loop& loop) const {
    std::vector<size_t> polls = graph_.Slice(loop.exits);
    std::erase_if(polls,
                  [&](size_t index) { return !reads_.contains(index) || !reads_.at(index).is_coherent; });
    std::set<MemberPath> polled;
    for (const size_t index : polls) {
      const bool is_called = graph_.nodes()[index].function != graph_.nodes()[loop.begin].function;
      if (is_called || (index >= loop.begin && index < loop.end)) polled.insert(reads_.at(index).members);
    }
    std::erase_if(polls, [&](size_t index) { return !polled.contains(reads_.at(index).members); });
    return polls;
  }

  DependenceGraph graph_;
  std::map<size_t, Read> reads_;  // By node.
  // The nodes that decide whether the atomic updates of a place take effect.
  std::map<MemberPath, std::vector<size_t>> update_deciders_;
};

std::unordered_set<Id> UnusedAtomicResults(const Editor& editor) {
  std::unordered_set<Id> unused;
  for (const std::span<const Instruction> function : editor.functions()) {
    for (const Instruction instruction : function) {
      for (const Access& access : AccessesOf(editor.module(), instruction)) {
        if (access.kind == Access::kAtomicWrite && ValueOf(editor.module(), instruction))
          unused.insert(instruction[1]);
      }
    }
    if (unused.empty()) continue;
    for (const Instruction instruction : function) {
      for (const Id input : InputsOf(editor.module(), instruction)) unused.erase(input);
    }
  }
  return unused;
}

}  // namespace

bool IsCoherent(const Module& module, Instruction instruction, const Access& access) {
  if (access.kind == Access::kAtomicRead || access.kind == Access::kAtomicWrite) return true;
  const PointerPath path(module, access.pointer);
  if (path.storage == spv::StorageClassWorkgroup) return false;
  if (module.MemoryModel()[1] == spv::MemoryModelVulkan) {
    if (instruction.op() != spv::OpLoad && instruction.op() != spv::OpStore) return true;
    const std::span<const uint32_t> operands = instruction.From(instruction.op() == spv::OpLoad ? 3 : 2);
    return !operands.empty() &&
           (operands[0] & (spv::MemoryAccessNonPrivatePointerMask | spv::MemoryAccessVolatileMask)) != 0;
  }
  return std::ranges::any_of(
      std::array{spv::DecorationCoherent, spv::DecorationVolatile}, [&](auto decoration) {
        return module.Decoration(path.root, decoration) ||
               std::ranges::any_of(path.links, [&](const PointerPath::Link& link) {
                 return link.container.op() == spv::OpTypeStruct &&
                        module.MemberDecoration(link.container[0], module.Constant(link.index).value_or(0),
                                                decoration);
               });
      });
}

AccessRoles::AccessRoles(const Editor& editor) : module_(editor.module()) {
  try {
    unused_ = UnusedAtomicResults(editor);
    reads_ = ReadClassifier(editor, *this).Classify();
  } catch (const Error&) {
    return;  // The pass will count the malformed instruction as skipped.
  }
  has_plain_polls_ = std::ranges::any_of(reads_, [&](const auto& read) {
    return read.second == AccessRole::kPoll && module_.Definition(read.first).op() == spv::OpLoad;
  });
}

SharedAccessEvent::Kind AccessRoles::KindOf(Instruction instruction, const Access& access) const {
  using enum SharedAccessEvent::Kind;
  if (access.kind != Access::kAtomicWrite)
    return access.kind == Access::kRead ? kRead : access.kind == Access::kWrite ? kWrite : kAtomicRead;
  const bool has_no_effect = (instruction.op() == spv::OpAtomicIAdd || instruction.op() == spv::OpAtomicOr) &&
                             module_.Constant(instruction[5]) == 0 && !unused_.contains(instruction[1]);
  return has_no_effect ? kAtomicRead : kAtomicWrite;
}

AccessRole AccessRoles::RoleOf(Instruction instruction, const Access& access) const {
  const spv::Op op = instruction.op();
  if (op == spv::OpAtomicStore) return AccessRole::kStore;
  if (op == spv::OpAtomicExchange && unused_.contains(instruction[1])) return AccessRole::kStore;
  if (op == spv::OpAtomicExchange || IsCompareExchange(op)) return AccessRole::kExchange;
  if (!access.IsExact() || !ValueOf(module_, instruction)) return AccessRole::kOrdinary;
  if (const auto found = reads_.find(instruction[1]); found != reads_.end()) return found->second;
  const bool acquires = op == spv::OpAtomicLoad &&
                        (module_.Constant(instruction[4]).value_or(0) & spv::MemorySemanticsAcquireMask) != 0;
  return acquires ? AccessRole::kPoll : AccessRole::kOrdinary;
}

uint32_t AccessRoles::SyncOf(Instruction instruction, const Access& access) const {
  using Sync = SharedAccessEvent::Sync;
  switch (KindOf(instruction, access)) {
    case SharedAccessEvent::Kind::kRead:
      return RoleOf(instruction, access) == AccessRole::kPoll ? Sync::kObserve : 0;
    case SharedAccessEvent::Kind::kWrite:
      return has_plain_polls_ && IsCoherent(module_, instruction, access) ? Sync::kSignal : 0;
    case SharedAccessEvent::Kind::kAtomicRead:
      return Sync::kObserve;
    default:
      return ValueOf(module_, instruction) && !unused_.contains(instruction[1])
                 ? Sync::kSignal | Sync::kObserve
                 : Sync::kSignal;
  }
}

}  // namespace shaderlog::spirv
