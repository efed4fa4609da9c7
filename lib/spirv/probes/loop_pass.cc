// The check for endless loops. A loop's header counts its rounds. Past the limit, the branches on the
// shortest way out of the loop are forced that way. No edge is added, so phis and values that outlive the
// loop stay valid. Only a loop with no way out gains one, which returns from its function.
#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "lib/spirv/control_flow.h"
#include "lib/spirv/probes/first_finding.h"
#include "lib/spirv/probes/passes.h"

namespace shaderlog::spirv {
namespace {

// A loop and those that run inside it may take this many times the limit together.
constexpr uint64_t kNestFactor = 16;

// For some blocks, the one successor that each must take.
using Turns = std::map<size_t, size_t>;

// One loop of a function. Blocks go by their numbers in the ControlFlow.
struct Loop {
  bool IsLatch(size_t block) const {
    return flow.blocks()[block].is_reachable && flow.CommonDominator(header, block) == header;
  }

  // Returns the blocks that can lead to another round, in spite of `turns`.
  std::set<size_t> Body(const Turns& turns = {}) const {
    std::set<size_t> body;
    for (std::vector<size_t> open{header}; !open.empty();) {
      const size_t block = open.back();
      open.pop_back();
      for (const size_t from : flow.blocks()[block].predecessors) {
        const auto turn = turns.find(from);
        if ((block == header && !IsLatch(from)) || (turn != turns.end() && turn->second != block)) continue;
        if (body.insert(from).second && from != header) open.push_back(from);
      }
    }
    return body;
  }

  // Returns the fewest turns that lead from the header to the nearest break, or else out of the function.
  std::optional<Turns> WayOut() const {
    std::map<size_t, size_t> previous{{header, header}};
    std::optional<size_t> end;
    std::vector<size_t> queue{header};
    for (size_t i = 0; i < queue.size(); ++i) {
      const ControlFlow::Block& block = flow.blocks()[queue[i]];
      if (queue[i] == flow.blocks()[header].merge) {
        end = queue[i];
        break;
      }
      if (!end && block.successors.empty() && function[block.terminator].op() != spv::OpUnreachable)
        end = queue[i];
      for (const size_t next : block.successors) {
        if (previous.emplace(next, queue[i]).second) queue.push_back(next);
      }
    }
    if (!end) return std::nullopt;

    Turns turns;
    std::set<size_t> body = Body();
    for (size_t block = *end; block != header; block = previous[block]) {
      if (!body.contains(previous[block])) continue;
      turns[previous[block]] = block;
      body = Body(turns);
    }
    return turns;
  }

  Id LabelOf(size_t block) const { return function[flow.blocks()[block].label][0]; }

  std::span<const Instruction> function;
  const ControlFlow& flow;
  size_t header;
};

// Returns a selector that takes a switch to `label`.
Id SelectorFor(Editor& editor, Instruction choice, Id label) {
  const Instruction type = editor.module().TypeOf(choice[0]);
  const size_t literal_words = type[1] == 64 ? 2 : 1;
  Words literal(literal_words);
  std::set<uint32_t> cases;
  for (size_t at = 2; at < choice.operand_count(); at += literal_words + 1) {
    cases.insert(choice[at]);
    if (choice[at + literal_words] == label)
      std::copy_n(choice.From(at).begin(), literal_words, literal.begin());
  }
  if (choice[1] == label) {
    for (literal[0] = 0; cases.contains(literal[0]);) ++literal[0];
  }
  const Id selector = editor.NewId();
  Emit(editor.additions(Part::kGlobals), spv::OpConstant, {type[0], selector}, literal);
  return selector;
}

// Adds the loop check to one entry point.
class LoopPass {
 public:
  LoopPass(Editor& editor, Logger& logger)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        names_(module_),
        findings_(editor, logger, Check::kLoops, Level::kError),
        first_(editor, findings_, names_, ScalarKind::kUnsigned),
        max_rounds_(std::min(logger.target().max_rounds, logger.target().driver_rounds)),
        max_nest_rounds_(static_cast<uint32_t>(
            std::min<uint64_t>(max_rounds_ * kNestFactor, logger.target().driver_rounds))) {}

  void Run() {
    FindFunctionsWithBarriers();
    std::span<const Instruction> function;
    std::optional<ControlFlow> flow;
    size_t at = 0;
    Walk(editor_, logger_, "loops", [&](Instruction instruction, const SourceLines& lines) {
      ++at;
      if (instruction.op() == spv::OpFunction) {
        function = module_.Function(instruction[1]);
        flow.reset();
        at = 0;
      }
      if (instruction.op() != spv::OpLoopMerge) return;
      if (!flow) flow.emplace(module_, function);
      Limit({function, *flow, flow->BlockOf(at)}, lines.Current());
    });
    for (const auto& [words, branch] : forced_) Force(branch);
    first_.NoteAtExit();
    findings_.LogAtExit();
  }

 private:
  struct ForcedBranch {
    Instruction tail;
    Instruction terminator;
    std::vector<std::pair<Id, Id>> labels;  // A boolean and where it leads. The innermost loop's is first.
  };

  // The code of a loop's header.
  struct Header {
    const Loop& loop;
    Builder phis;
    Builder code;
    Id rounds = 0;  // How many are complete.
  };

  bool IsBarrier(Instruction instruction) const {
    if (instruction.op() == spv::OpFunctionCall) return functions_with_barriers_.contains(instruction[2]);
    return (instruction.op() == spv::OpControlBarrier || instruction.op() == spv::OpControlBarrierWaitEXT) &&
           module_.Constant(instruction[0]) != spv::ScopeSubgroup;
  }

  void FindFunctionsWithBarriers() {
    for (bool has_changed = true; has_changed;) {
      has_changed = false;
      for (const std::span<const Instruction> function : editor_.functions()) {
        if (std::ranges::any_of(function, [&](Instruction each) { return IsBarrier(each); }))
          has_changed |= functions_with_barriers_.insert(function.front()[1]).second;
      }
    }
  }

  void Limit(const Loop& loop, SourceLine source) {
    const ControlFlow::Block& block = loop.flow.blocks()[loop.header];
    const std::set<size_t> body = loop.Body();
    if (body.empty()) return;  // Compilers wrap code in such a loop to be able to break out of it.
    bool has_barrier = false;
    bool has_nest = false;
    for (const size_t number : body) {
      const ControlFlow::Block& each = loop.flow.blocks()[number];
      has_nest |= number != loop.header && each.continue_target.has_value();
      for (size_t at = each.body; at < each.tail; ++at) {
        has_barrier |= IsBarrier(loop.function[at]);
        has_nest |= loop.function[at].op() == spv::OpFunctionCall;
      }
    }

    const Instruction label = loop.function[block.label];
    const Instruction merge = loop.function[block.tail];
    const std::string name = source.line == 0 ? fmt::format("loop %{}", label[0]) : "loop";
    const uint32_t site =
        first_.AddSite(merge, std::move(source), name + " didn't end, and was left: rounds=");
    Header header{loop, Builder(editor_), Builder(editor_)};
    header.phis.Statement(spv::OpLabel, {label[0]});
    const Id leaves = EmitCounting(header, site, has_barrier, has_nest);
    editor_.Replace(label, header.phis.Take());  // Other passes may have put code right after the label.
    editor_.InsertBefore(merge, header.code.Take());

    const std::optional<Turns> turns = loop.WayOut();
    if (!turns) return AddWayOut(loop, leaves);
    for (const auto& [from, to] : *turns) {
      const Instruction tail = loop.function[loop.flow.blocks()[from].tail];
      const Instruction terminator = loop.function[loop.flow.blocks()[from].terminator];
      ForcedBranch& branch =
          forced_.try_emplace(tail.words().data(), ForcedBranch{tail, terminator}).first->second;
      branch.labels.emplace(branch.labels.begin(), leaves, loop.LabelOf(to));
    }
  }

  // Returns a boolean that says whether to leave the loop.
  Id EmitCounting(Header& header, uint32_t site, bool has_barrier, bool has_nest) {
    Builder& code = header.code;
    const Id next = editor_.NewId();
    header.rounds = EmitPhi(header, next);
    code.Statement(spv::OpIAdd, {editor_.Uint(), next, header.rounds, code.Constant(1)});
    const Id is_long = code.Bool(spv::OpUGreaterThan, {header.rounds, code.Constant(max_rounds_)});
    const Id is_over = EmitOrLongNest(header, is_long, all_rounds_, has_nest);
    first_.Keep(code, code.Uint(spv::OpSelect, {is_over, code.Constant(site), code.Constant(0)}),
                header.rounds);
    if (functions_with_barriers_.empty()) return is_over;

    // A workgroup must leave a loop with a barrier together, so only rounds that all its threads share can
    // decide that. A thread that is over the limit sooner skips the loops that have no barrier.
    const Id skipping = Declare(is_skipping_, editor_.Bool());
    const Id skips = code.Any(std::array{is_over, code.Bool(spv::OpLoad, {skipping})});
    if (!has_barrier) return skips;
    if (has_nest) code.Statement(spv::OpStore, {skipping, skips});
    return EmitOrLongNest(header, is_long, shared_rounds_, has_nest);
  }

  // Counts a round in a private counter. Returns `is_long`, or whether the counter has risen too far since
  // the loop began.
  Id EmitOrLongNest(Header& header, Id is_long, Id& counter, bool has_nest) {
    Builder& code = header.code;
    const Id now = code.Uint(spv::OpLoad, {Declare(counter, editor_.Uint())});
    code.AddTo(counter, code.Constant(1));
    if (!has_nest) return is_long;
    const Id start = editor_.NewId();
    code.Statement(spv::OpSelect,
                   {editor_.Uint(), start, code.IsZero(header.rounds), now, EmitPhi(header, start)});
    const Id taken = code.Uint(spv::OpISub, {now, start});
    return code.Any(
        std::array{is_long, code.Bool(spv::OpUGreaterThan, {taken, code.Constant(max_nest_rounds_)})});
  }

  // Emits a value that is 0 in the first round, and then what `carried` was in the round before.
  static Id EmitPhi(Header& header, Id carried) {
    const Loop& loop = header.loop;
    Words sources;
    for (size_t block = 0; block < loop.flow.blocks().size(); ++block) {
      if (!std::ranges::binary_search(loop.flow.blocks()[block].successors, loop.header)) continue;
      sources.push_back(loop.IsLatch(block) ? carried : header.phis.Constant(0));
      sources.push_back(loop.LabelOf(block));
    }
    return header.phis.Value(spv::OpPhi, header.phis.editor().Uint(), {}, sources);
  }

  Id Declare(Id& variable, Id type) {
    if (variable == 0) variable = editor_.AddPrivate(type);
    return variable;
  }

  void Force(const ForcedBranch& branch) {
    const Instruction terminator = branch.terminator;
    Builder code(editor_);
    Id selector = terminator[0];
    for (const auto& [leaves, label] : branch.labels) {
      if (terminator.op() == spv::OpSwitch) {
        selector = code.Value(spv::OpSelect, module_.TypeOf(terminator[0])[0],
                              {leaves, SelectorFor(editor_, terminator, label), selector});
      } else {
        selector = terminator[1] == label ? code.Any(std::array{selector, leaves})
                                          : code.All(std::array{selector, code.Not(leaves)});
      }
    }
    editor_.InsertBefore(branch.tail, code.Take());
    code.Statement(terminator.op(), {selector}, terminator.From(1));
    editor_.Replace(terminator, code.Take());
  }

  // The old merge block is unreachable, and so may use any value. The loop gets a new one.
  void AddWayOut(const Loop& loop, Id leaves) {
    const ControlFlow::Block& header = loop.flow.blocks()[loop.header];
    const Instruction merge = loop.function[header.tail];
    const Id exit = editor_.NewId();
    Builder code(editor_);
    code.Statement(spv::OpLoopMerge, {exit}, merge.From(1));
    editor_.Replace(merge, code.Take());

    const size_t latch =
        *std::ranges::find_if(header.predecessors, [&](size_t from) { return loop.IsLatch(from); });
    code.Statement(spv::OpBranchConditional, {leaves, exit, loop.LabelOf(loop.header)});
    code.Statement(spv::OpLabel, {exit});
    const Instruction function = loop.function.front();
    if (module_.Definition(function[0]).op() == spv::OpTypeVoid) {
      code.Statement(spv::OpReturn, {});
    } else {
      code.Statement(spv::OpReturnValue, {editor_.Null(function[0])});
    }
    editor_.Replace(loop.function[loop.flow.blocks()[latch].terminator], code.Take());

    // These stages log only at the returns that they had.
    const Stage stage = editor_.entry().stage();
    if ((stage == Stage::kTask || stage == Stage::kMesh) && function[1] == editor_.entry().function())
      logger_.Skip("loops: a task or mesh shader's loop with no exit is left, but not named");
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  Names names_;
  Findings findings_;
  FirstFinding first_;
  uint32_t max_rounds_;
  uint32_t max_nest_rounds_;
  std::set<Id> functions_with_barriers_;
  std::map<const uint32_t*, ForcedBranch> forced_;  // By the first word of the tail.
  // Private variables, or 0 until they are needed.
  Id all_rounds_ = 0;
  Id shared_rounds_ = 0;  // Of the loops that have barriers.
  Id is_skipping_ = 0;
};

}  // namespace

void CheckLoops(Editor& editor, Logger& logger) { LoopPass(editor, logger).Run(); }

}  // namespace shaderlog::spirv
