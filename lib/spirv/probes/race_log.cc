#include "lib/spirv/probes/race_log.h"

#include <cstddef>
#include <set>

#include "lib/packet/log_memory.h"
#include "lib/packet/packet.h"
#include "lib/spirv/probes/message.h"
#include "lib/spirv/probes/trace_batcher.h"

namespace shaderlog::spirv {
namespace {

using EventKind = SharedAccessEvent::Kind;

struct BudgetRule {
  uint32_t slot_flag;
  // A workgroup may log one record for every so many words of log memory. A record takes about 8 words, so
  // the 8 workgroups of a dispatch fit in the half that was free when they started.
  uint32_t log_words;
};
constexpr std::array kBudgetRules{
    BudgetRule{Slot::kRaced, 1024}, BudgetRule{Slot::kRaced, 512}, BudgetRule{Slot::kBuffersRaced, 2048},
    BudgetRule{Slot::kBuffersRaced, 2048}, BudgetRule{Slot::kInputsRaced, 2048}};
constexpr uint32_t kLeastBudget = 32;

void EmitSetBits(Builder& code, Id variable, Id bits) {
  code.Statement(spv::OpStore,
                 {variable, code.Uint(spv::OpBitwiseOr, {code.Uint(spv::OpLoad, {variable}), bits})});
}

// Emits `high << shift | low`, which keeps only the bits of `low` that fit.
Id EmitFields(Builder& code, Id high, uint32_t shift, Id low) {
  return code.Uint(spv::OpBitwiseOr, {code.Uint(spv::OpShiftLeftLogical, {high, code.Constant(shift)}),
                                      code.Uint(spv::OpBitwiseAnd, {low, code.Constant((1U << shift) - 1)})});
}

}  // namespace

RaceLog::Budget RaceLog::BudgetOf(const SharedAccessEvent& event) {
  if (event.kind == EventKind::kBarrier) return kBarriers;
  if (!event.IsInBuffer()) return kWorkgroupAccesses;
  return event.IsWrite() ? kBufferWrites : event.is_input ? kInputReads : kBufferReads;
}

void RaceLog::Add(SharedAccessEvent event, SourceLine source, std::string_view text,
                  std::span<const Id> arguments) {
  event.follows = std::exchange(sync_, 0);
  events_.push_back(SiteOf(std::move(event), std::move(source), text, arguments));
  arguments_.insert(arguments_.end(), arguments.begin(), arguments.end());
}

Site RaceLog::SiteOf(SharedAccessEvent event, SourceLine source, std::string_view text,
                     std::span<const Id> arguments) {
  Message message(code_, names_);
  message.Text(text);
  for (const Id word : arguments) message.Text(" ").Word(word);
  return {.level = Level::kTrace,
          .source = std::move(source),
          .format = message.Format(),
          .detail = std::make_shared<SharedAccessEvent>(std::move(event))};
}

// Declares the sites of a packet, which starts with the barrier counts.
uint32_t RaceLog::Declare(std::vector<Site> events) {
  if (writer_ == nullptr) writer_ = &logger_.NewCompactWriter(Level::kTrace);
  events.insert(events.begin(), SiteOf({EventKind::kBarrierCounts}, {}, "barriers", std::array<Id, 2>{}));
  return logger_.Declare(std::move(events));
}

void RaceLog::FlushBefore(Instruction instruction) {
  if (StartsOrEndsBody(instruction.op())) {
    if (!events_.empty()) logger_.Skip("races: a block ends in a way that isn't known");
    events_.clear();
    arguments_.clear();
    code_.Take();
    return;
  }
  if (events_.empty() && sync_ == 0) return;
  if (!MustFlushBefore(editor_.module(), instruction, logger_, events_.size(), arguments_.size())) return;
  if (!events_.empty()) code_.Call(GeneratePacket(), {}, arguments_);
  if (sync_ != 0) EmitSetBits(code_, Counter(unlogged_sync_), code_.Constant(std::exchange(sync_, 0)));
  arguments_.clear();
  editor_.InsertBefore(instruction, code_.Take());
}

// Generates a function that takes the events' arguments. It logs them if any of their budgets has some left.
Id RaceLog::GeneratePacket() {
  std::set<Budget> charged;
  uint32_t sync = 0;
  for (const Site& site : events_) {
    charged.insert(BudgetOf(*site.event()));
    sync |= site.event()->follows;
  }
  const auto records = static_cast<uint32_t>(events_.size() + 1);
  const uint32_t key = Declare(std::exchange(events_, {}));

  FunctionBuilder code(editor_, std::vector<Id>(arguments_.size(), editor_.Uint()));
  const Id one = code.Constant(1);
  std::vector<Id> has_some;
  std::vector<Id> is_spent;
  for (const Budget budget : charged) {
    const Id left = code.Uint(spv::OpLoad, {Counter(budgets_[budget])});
    has_some.push_back(code.Bool(spv::OpUGreaterThan, {left, one}));
    is_spent.push_back(code.Bool(spv::OpIEqual, {left, one}));
    const Id rest = code.Uint(spv::OpSelect, {code.Bool(spv::OpUGreaterThan, {left, code.Constant(records)}),
                                              code.Uint(spv::OpISub, {left, code.Constant(records)}), one});
    code.Statement(spv::OpStore, {budgets_[budget], code.Uint(spv::OpSelect, {has_some.back(), rest, left})});
  }
  const std::array<Id, 2> counts = EmitBarrierCounts(code);
  EmitSetBits(
      code, unlogged_sync_,
      code.Uint(spv::OpSelect, {code.Any(is_spent), code.Constant(sync | SharedAccessEvent::Sync::kCut),
                                code.Constant(sync)}));
  code.If(code.Any(has_some), [&] {
    std::vector<Id> words(counts.begin(), counts.end());
    words.insert(words.end(), code.parameters().begin(), code.parameters().end());
    writer_->EmitPacket(code, code.Constant(key), records, words);
    code.Statement(spv::OpStore, {unlogged_sync_, code.Constant(0)});
  });
  return code.Finish();
}

std::array<Id, 2> RaceLog::EmitBarrierCounts(Builder& code) {
  const Id sync = code.Uint(spv::OpLoad, {Counter(unlogged_sync_)});
  const Id of_workgroup =
      EmitFields(code, sync, SharedAccessEvent::kSyncShift, code.Uint(spv::OpLoad, {Counter(barriers_)}));
  if (!has_subgroup_barriers_) return {of_workgroup, code.Constant(0)};
  editor_.RequireVersion(kVersion13);
  editor_.RequireCapability(spv::CapabilityGroupNonUniform);
  const Id subgroup = logger_.built_ins().LoadUint(code, spv::BuiltInSubgroupId);
  return {of_workgroup, EmitFields(code, subgroup, SharedAccessEvent::kSubgroupShift,
                                   code.Uint(spv::OpLoad, {Counter(subgroup_barriers_)}))};
}

void RaceLog::CountBarrier(Instruction barrier, bool of_workgroup) {
  Builder code(editor_);
  code.AddTo(Counter(of_workgroup ? barriers_ : subgroup_barriers_), code.Constant(1));
  editor_.InsertAfter(barrier, code.Take());
}

void RaceLog::MarkExit(Instruction instruction, SourceLine source, std::string_view text) {
  const Id variable = ExitVariable();
  Builder code(editor_);
  code.Statement(
      spv::OpStore,
      {variable, code.Constant(Declare({SiteOf({EventKind::kEnd}, std::move(source), text, {})}))});
  editor_.InsertBefore(instruction, code.Take());
}

// The variable holds the key of the packet that the invocation is to end with.
Id RaceLog::ExitVariable() {
  if (exit_key_ == 0) {
    const Id key = editor_.Constant(Declare({SiteOf({EventKind::kEnd}, {}, "", {})}));
    exit_key_ = editor_.AddVariable(spv::StorageClassPrivate, editor_.Uint(), key);
  }
  return exit_key_;
}

void RaceLog::Finish() {
  if (writer_ == nullptr) return;
  const Id exit_key = ExitVariable();
  FunctionBuilder code(editor_, {});
  const std::array<Id, 2> counts = EmitBarrierCounts(code);
  writer_->EmitPacket(code, code.Uint(spv::OpLoad, {exit_key}), 2, counts);
  editor_.RunAtExit(code.Finish());
  writer_->OpenWhereRaced(
      [&](FunctionBuilder& opening, const DeviceMemory& slot) { return EmitBudgets(opening, slot); });
}

// Sets the budgets, and returns whether the invocation is to log. Without room, a workgroup's first
// invocation still logs its end, from which the host learns that the workgroup went unchecked.
Id RaceLog::EmitBudgets(FunctionBuilder& code, const DeviceMemory& slot) {
  const Id log_words = EmitLogWords(code, slot);
  const Id has_room = code.Not(code.IsZero(log_words));
  const Id flags = slot.LoadWord(code.Constant(WordAt(offsetof(Slot, flags))));
  const std::vector<Id> size = logger_.built_ins().LoadWorkgroupSize(code);
  const Id invocations = code.Uint(spv::OpIMul, {code.Uint(spv::OpIMul, {size[0], size[1]}), size[2]});
  const Id share = code.Uint(spv::OpUDiv, {log_words, invocations});
  const Id least = code.Constant(kLeastBudget);
  for (size_t budget = 0; budget < kBudgets; ++budget) {
    if (budgets_[budget] == 0) continue;
    const Id records = code.Uint(spv::OpUDiv, {share, code.Constant(kBudgetRules[budget].log_words)});
    const Id enough =
        code.Uint(spv::OpSelect, {code.Bool(spv::OpULessThan, {records, least}), least, records});
    const Id granted = code.Uint(spv::OpSelect, {has_room, enough, code.Constant(1)});
    code.Statement(
        spv::OpStore,
        {budgets_[budget], code.Uint(spv::OpSelect, {code.HasAny(flags, kBudgetRules[budget].slot_flag),
                                                     granted, code.Constant(0)})});
  }
  const Id is_first = code.IsZero(logger_.built_ins().LoadUint(code, spv::BuiltInLocalInvocationIndex));
  return code.Any(std::array{has_room, is_first});
}

// Emits the size of the log memory, or 0 if it is half full.
Id RaceLog::EmitLogWords(FunctionBuilder& code, const DeviceMemory& slot) {
  const std::array<Id, 4> address = slot.LoadQuadAt(offsetof(Slot, log_address));
  const Id zero = code.Constant(0);
  const auto read = [&] {
    const PacketWriter& packets = writer_->packet_writer();
    const LogAccess log(code, packets.views(), JoinAddress(code, address), packets.atomic_scope());
    const Id end = log.LoadWord(code.Constant(WordAt(offsetof(LogHeader, main_end))));
    const Id used = log.Atomic(spv::OpAtomicIAdd, offsetof(LogHeader, main_cursor), zero);
    const Id half = code.Uint(spv::OpShiftRightLogical, {end, code.Constant(1)});
    return code.Uint(spv::OpSelect, {code.Bool(spv::OpULessThan, {used, half}), end, zero});
  };
  return code.Choose(IsAddress(code, address), read, zero);
}

Id RaceLog::Counter(Id& variable) {
  if (variable == 0) variable = editor_.AddPrivate(editor_.Uint());
  return variable;
}

}  // namespace shaderlog::spirv
