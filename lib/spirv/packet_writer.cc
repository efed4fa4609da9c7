#include "lib/spirv/packet_writer.h"

#include <cstddef>
#include <optional>

#include "lib/packet/log_memory.h"
#include "lib/packet/packet.h"

namespace shaderlog::spirv {

InvocationHeaderVariables::InvocationHeaderVariables(Editor& editor)
    : log_address(editor.AddPrivate(editor.Vector(editor.Uint(), 2))),
      header(editor.AddPrivate(editor.Vector(editor.Uint(), 4))),
      offset(editor.AddPrivate(editor.Uint())) {}

// Generates `void Log(uint site_key, uint words...)`, a member of a WriterFamily.
class PacketWriter::Function {
 public:
  Function(PacketWriter& writer, size_t argument_words, bool may_use_reserve,
           WriterFamily::Width width = WriterFamily::Width::kFixed)
      : writer_(writer),
        editor_(writer.editor_),
        code_(editor_, std::vector<Id>(1 + argument_words + static_cast<size_t>(width), editor_.Uint())),
        arguments_(code_.parameters().subspan(1, argument_words)),
        count_(width == WriterFamily::Width::kVariable ? code_.parameters().back() : 0),
        stage_(editor_.entry().stage()),
        may_use_reserve_(may_use_reserve),
        uses_subgroups_(writer.target_.subgroups),
        uvec2_(editor_.Vector(editor_.Uint(), 2)),
        uvec4_(editor_.Vector(editor_.Uint(), 4)) {}

  // An invocation header has one lane, and doesn't count as a record if it is lost.
  Id GenerateInvocationHeader(Filtered filtered, const InvocationHeaderVariables& header_variables) {
    filtered_ = filtered;
    header_variables_ = &header_variables;
    uses_subgroups_ = false;
    return Generate();
  }

  Id Generate() {
    const Id slot_address = writer_.push_block_.LoadSlotAddress(code_);
    Id logs = IsAddress(code_, code_.Components(slot_address, editor_.Uint(), 2));
    if (stage_ == Stage::kFragment) {
      // A helper's stores are dropped, so it must not hold a lane of the packet, least of all the first.
      logs = code_.Bool(spv::OpLogicalAnd,
                        {logs, code_.Bool(spv::OpLogicalNot, {writer_.ids_.LoadIsHelper(code_)})});
    }
    code_.If(logs, [&] { LogIfWanted(DeviceMemory(code_, writer_.views_, slot_address)); });
    return code_.Finish();
  }

 private:
  struct Column {
    Id word = 0;
    Id is_present = 0;  // A boolean, or 0 if the packet always has the column.
  };

  void LogIfWanted(const DeviceMemory& slot) {
    const std::array<Id, 4> slot_words = slot.LoadQuadAt(0);
    const Id flags = slot_words[WordAt(offsetof(Slot, flags))];
    tag_ = slot_words[WordAt(offsetof(Slot, tag))];
    code_.If(code_.HasAny(flags, Slot::kOpen), [&] {
      if (filtered_ == Filtered::kNo) return Log(JoinAddress(code_, slot_words));
      const auto test_filter = [&] {
        if (!writer_.prepares_filter_at_entry_) writer_.filter_emitter_.EmitPreparation(code_);
        return writer_.filter_emitter_.EmitTest(code_, code_.parameters()[0]);
      };
      const Id is_filtered = code_.HasAny(flags, Slot::kFiltered);
      const Id passes = code_.Choose(is_filtered, test_filter, Constant(1));
      code_.If(code_.Bool(spv::OpINotEqual, {passes, Constant(0)}),
               [&] { Log(JoinAddress(code_, slot_words)); });
    });
  }

  void Log(Id log_address) {
    // The host may point the slot elsewhere while a command that is pending twice runs. All lanes must agree.
    log_.emplace(code_, writer_.views_, FromFirstLane(uvec2_, log_address), writer_.atomic_scope_);
    header_ = log_->LoadQuadAt(0);
    const std::vector<Column> columns = LoadColumns();
    const Id column_count =
        count_ == 0 ? Constant(columns.size()) : Add(count_, Constant(columns.size() - arguments_.size()));
    const std::vector<Id> geometry = writer_.ids_.LoadGeometry(code_);
    CountLanes();

    const auto size_for = [&](Id lanes) {
      const auto fixed_words = static_cast<uint32_t>(kPacketHeaderWords + geometry.size());
      const Id column_words = code_.Uint(spv::OpIMul, {lanes, column_count});
      return code_.Uint(spv::OpBitwiseAnd, {Add(column_words, Constant(fixed_words + kPacketAlignment - 1)),
                                            Constant(~(kPacketAlignment - 1))});
    };
    Id size = size_for(lanes_);
    Id offset = ReserveIf(code_.IsZero(rank_), size, Constant(kNoRoom));
    if (uses_subgroups_ && writer_.target_.is_lavapipe) {
      offset = FromFirstLane(editor_.Uint(), offset);
    } else if (uses_subgroups_) {
      const Id is_stray = Regroup();
      size = Select(is_stray, size_for(Constant(1)), size);
      offset = ReserveIf(is_stray, size, offset);
      offset = Select(are_together_, FromFirstLane(editor_.Uint(), offset), offset);
    }
    // The last subgroup operation comes before the next branch that lanes could disagree on.
    const std::vector<Id> fixed = FixedWords(offset, geometry, columns);
    const Id has_room = code_.Not(code_.IsZero(offset));
    code_.If(has_room, [&] {
      if (writer_.stores_in_loop_ && count_ == 0) return StoreInLoop(offset, fixed, columns);
      StoreEach(offset, fixed, columns);
    });
    code_.If(code_.All(std::array{code_.Not(has_room), code_.IsZero(rank_)}), [&] { CountLoss(size); });
    if (header_variables_ == nullptr) return;
    code_.Statement(spv::OpStore, {header_variables_->log_address, log_address});
    code_.Statement(spv::OpStore,
                    {header_variables_->header, code_.Value(spv::OpCompositeConstruct, uvec4_, {}, header_)});
    code_.Statement(spv::OpStore, {header_variables_->offset, offset});
  }

  std::vector<Column> LoadColumns() {
    std::vector<Column> columns;
    for (const Id word : writer_.ids_.LoadColumns(code_)) columns.push_back({word});
    for (size_t i = 0; i < arguments_.size(); ++i) {
      columns.push_back({log_->Freeze(header_, arguments_[i]),
                         count_ == 0 ? 0 : code_.Bool(spv::OpULessThan, {Constant(i), count_})});
    }
    for (const Id word : writer_.ids_.LoadFragmentFields(code_)) columns.push_back({word});
    return columns;
  }

  void CountLanes() {
    if (uses_subgroups_) {
      active_ = Ballot();
      lanes_ =
          code_.Uint(spv::OpGroupNonUniformBallotBitCount, {Subgroup(), spv::GroupOperationReduce, active_});
      rank_ = code_.Uint(spv::OpGroupNonUniformBallotBitCount,
                         {Subgroup(), spv::GroupOperationExclusiveScan, active_});
    } else {
      lanes_ = Constant(1);
      rank_ = Constant(0);
    }
    lanes_byte_ = lanes_;
  }

  // Only maximal reconvergence promises that the lanes meet again after the first has branched off to
  // reserve. Where they haven't, each writes a packet of its own, and the first uses the room that it has
  // reserved for all. Returns whether this lane is one of the others, and so has yet to reserve.
  Id Regroup() {
    const Id same = code_.Value(spv::OpIEqual, editor_.Vector(editor_.Bool(), 4), {Ballot(), active_});
    are_together_ = code_.Bool(spv::OpAll, {same});
    const Id one = Constant(1);
    const Id is_first = code_.IsZero(rank_);
    const Id has_spare_room = code_.All(std::array{is_first, code_.Bool(spv::OpUGreaterThan, {lanes_, one})});
    const Id byte_if_alone = Select(has_spare_room, Add(lanes_, Constant(kSpareRoomBias)), one);
    lanes_byte_ = Select(are_together_, lanes_, byte_if_alone);
    lanes_ = Select(are_together_, lanes_, one);
    rank_ = Select(are_together_, rank_, Constant(0));
    return code_.Not(code_.Any(std::array{are_together_, is_first}));
  }

  // Returns the offset of `size` new words, or kNoRoom. Where `condition` doesn't hold, returns `otherwise`.
  Id ReserveIf(Id condition, Id size, Id otherwise) {
    return code_.Choose(
        condition, [&] { return log_->Reserve(header_, size, may_use_reserve_); }, otherwise);
  }

  // Also sets the cursors back, so that they never wrap. It uses exchanges, since PCIe has no atomic minimum.
  void CountLoss(Id size) {
    const auto saturate = [&](size_t cursor_field, size_t end_field) {
      log_->Atomic(spv::OpAtomicExchange, cursor_field, header_[WordAt(end_field)]);
    };
    saturate(offsetof(LogHeader, main_cursor), offsetof(LogHeader, main_end));
    if (may_use_reserve_) saturate(offsetof(LogHeader, reserve_cursor), offsetof(LogHeader, reserve_end));
    log_->CountLoss(header_variables_ != nullptr ? Constant(0) : lanes_, size);
  }

  // Returns the packet's header and geometry.
  std::vector<Id> FixedWords(Id offset, const std::vector<Id>& geometry, const std::vector<Column>& columns) {
    const Id site_and_lanes =
        code_.Uint(spv::OpBitwiseOr,
                   {code_.Uint(spv::OpShiftLeftLogical, {code_.parameters()[0], Constant(8)}), lanes_byte_});
    const Id epoch = header_[WordAt(offsetof(LogHeader, epoch))];
    const Id header_check = EmitMix(code_, epoch, std::array{offset, site_and_lanes, tag_});
    Id lanes_check = Add(header_check, rank_);
    for (const Column& column : columns) {
      const Id mixed = EmitMix(code_, lanes_check, std::array{column.word});
      lanes_check = column.is_present == 0 ? mixed : Select(column.is_present, mixed, lanes_check);
    }
    if (uses_subgroups_) {
      const Id sum =
          code_.Uint(spv::OpGroupNonUniformIAdd, {Subgroup(), spv::GroupOperationReduce, lanes_check});
      lanes_check = are_together_ == 0 ? sum : Select(are_together_, sum, lanes_check);
    }
    std::vector<Id> fixed{site_and_lanes, tag_, header_check,
                          Add(EmitMix(code_, header_check, geometry), lanes_check)};
    fixed.insert(fixed.end(), geometry.begin(), geometry.end());
    return fixed;
  }

  void StoreEach(Id offset, const std::vector<Id>& fixed, const std::vector<Column>& columns) {
    Id at = Add(Add(offset, Constant(fixed.size())), rank_);
    for (const Column& column : columns) {
      const auto store = [&] {
        log_->StoreWord(at, column.word);
        return Add(at, lanes_);
      };
      at = column.is_present == 0 ? store() : code_.Choose(column.is_present, store, at);
    }
    code_.If(code_.IsZero(rank_), [&] {
      const Id first_quad = code_.Uint(spv::OpShiftRightLogical, {offset, Constant(2)});
      for (uint32_t quad = 0; quad < fixed.size() / 4; ++quad)
        log_->StoreQuad(Add(first_quad, Constant(quad)), std::span(fixed).subspan(quad * 4, 4));
    });
  }

  // Stores all the words with one instruction. Each lane stores its columns, and then its share of the fixed
  // words, which are the same in all. A lane that has none left stores the last one again.
  void StoreInLoop(Id offset, const std::vector<Id>& fixed, const std::vector<Column>& columns) {
    std::vector<Id> values(columns.size());
    std::ranges::transform(columns, values.begin(), &Column::word);
    const Id count = Constant(values.size());
    const Id last = Constant(fixed.size() - 1);
    const auto own_place = [&](Id round) { return Add(code_.Uint(spv::OpIMul, {round, lanes_}), rank_); };
    code_.For(Add(count, code_.Uint(spv::OpUDiv, {Add(last, lanes_), lanes_})), [&](Id round) {
      const Id is_column = code_.Bool(spv::OpULessThan, {round, count});
      const Id share = own_place(code_.Uint(spv::OpISub, {round, count}));
      const Id index = Select(code_.Bool(spv::OpULessThan, {share, last}), share, last);
      const Id place = Select(is_column, Add(Constant(fixed.size()), own_place(round)), index);
      const Id word = Select(is_column, code_.Pick(round, values), code_.Pick(index, fixed));
      log_->StoreWord(Add(offset, place), word);
    });
  }

  Id Ballot() { return code_.Value(spv::OpGroupNonUniformBallot, uvec4_, {Subgroup(), editor_.True()}); }

  Id FromFirstLane(Id type, Id value) {
    if (!uses_subgroups_) return value;
    return code_.Value(spv::OpGroupNonUniformBroadcastFirst, type, {Subgroup(), value});
  }

  Id Add(Id a, Id b) { return code_.Uint(spv::OpIAdd, {a, b}); }
  Id Select(Id condition, Id yes, Id no) { return code_.Uint(spv::OpSelect, {condition, yes, no}); }
  Id Constant(size_t value) { return editor_.Constant(static_cast<uint32_t>(value)); }
  Id Subgroup() { return Constant(spv::ScopeSubgroup); }

  PacketWriter& writer_;
  Editor& editor_;
  FunctionBuilder code_;
  std::span<const Id> arguments_;
  Id count_;  // How many of the arguments count, or 0 if all do.
  Stage stage_;
  bool may_use_reserve_;
  bool uses_subgroups_;
  Filtered filtered_ = Filtered::kYes;
  const InvocationHeaderVariables* header_variables_ = nullptr;
  Id uvec2_, uvec4_;

  // Values that the generated code has computed so far.
  Id tag_ = 0;
  std::optional<LogAccess> log_;
  LogAccess::Header header_{};
  Id active_ = 0;            // A ballot of the lanes that came.
  Id are_together_ = 0;      // Whether they share a packet. It stays 0 where they always do.
  Id lanes_ = 0, rank_ = 0;  // Within this lane's packet.
  Id lanes_byte_ = 0;        // See PacketLanes.
};

PacketWriter::PacketWriter(Editor& editor, const Target& target, const PushBlock& push_block, size_t places)
    : editor_(editor),
      target_(target),
      push_block_(push_block),
      ids_(editor, target),
      views_(editor),
      filter_emitter_(editor, views_, push_block, ids_),
      prepares_filter_at_entry_(places > 1),
      stores_in_loop_(places > kFewPlaces && target.is_lavapipe && target.driver_rounds == UINT32_MAX),
      atomic_scope_(ChooseAtomicScope(editor, target)) {
  for (const bool may_use_reserve : {false, true}) {
    AddFamily({.leading_parameters = 1,
               .accesses = 40,
               .generate =
                   [this, may_use_reserve](size_t words, WriterFamily::Width width) {
                     return Function(*this, words, may_use_reserve, width).Generate();
                   },
               .may_write = [](Builder& code) { return code.editor().True(); }});
  }
  if (prepares_filter_at_entry_) {
    Builder code(editor);
    filter_emitter_.EmitPreparation(code);
    editor.RunAtEntry(code.Take());
  }
  if (!target.subgroups) return;
  editor.RequireVersion(kVersion13);
  editor.RequireCapability(spv::CapabilityGroupNonUniform);
  editor.RequireCapability(spv::CapabilityGroupNonUniformBallot);
  editor.RequireCapability(spv::CapabilityGroupNonUniformArithmetic);
}

void PacketWriter::EmitRecord(Builder& code, const Site& site, std::span<const Id> arguments) {
  const Id function = families_[site.level >= Level::kError ? 1 : 0].FunctionFor(arguments.size());
  code.Call(function, {code.Constant(site.key)}, arguments);
}

void PacketWriter::EmitInvocationHeader(Builder& code, const Site& site, Filtered filtered,
                                        const InvocationHeaderVariables& header_variables) {
  const Id function =
      Function(*this, 0, site.level >= Level::kError).GenerateInvocationHeader(filtered, header_variables);
  code.Call(function, {code.Constant(site.key)});
}

}  // namespace shaderlog::spirv
