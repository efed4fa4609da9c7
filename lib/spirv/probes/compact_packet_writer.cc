#include "lib/spirv/probes/compact_packet_writer.h"

#include <cstddef>
#include <vector>

#include "lib/packet/log_memory.h"
#include "lib/packet/packet.h"
#include "lib/record/probes.h"
#include "lib/record/shared_access_event.h"

namespace shaderlog::spirv {
namespace {

Id LoadSlotFlags(Builder& code, const DeviceMemory& slot) {
  return slot.LoadWord(code.Constant(WordAt(offsetof(Slot, flags))));
}

// Emits the workgroup's number within its command. Numbers start at 0, and x varies fastest.
Id EmitWorkgroupNumber(Builder& code, const DeviceMemory& slot, InvocationIdLoader& ids) {
  const std::vector<Id> geometry = ids.LoadGeometry(code);
  const std::array<Id, 4> first = slot.LoadQuadAt(offsetof(Slot, first_group));
  Id number = code.Constant(0);
  for (const size_t axis : {2, 1, 0}) {
    number = code.Uint(spv::OpIAdd, {code.Uint(spv::OpIMul, {number, geometry[4 + axis]}),
                                     code.Uint(spv::OpISub, {geometry[axis], first[axis]})});
  }
  return number;
}

Id EmitIsInvocationZero(Builder& code, const DeviceMemory& slot, InvocationIdLoader& ids) {
  const Stage stage = code.editor().entry().stage();
  std::vector<Id> numbers = ids.LoadColumns(code);
  numbers.resize(IdColumns(stage));
  if (HasWorkgroups(stage)) numbers.push_back(EmitWorkgroupNumber(code, slot, ids));
  for (Id& number : numbers) number = code.IsZero(number);
  return code.All(numbers);
}

// A draw needn't cover any particular pixel, so the first fragment that gets here is traced.
Id EmitIsElected(FunctionBuilder& code, const DeviceMemory& slot, InvocationIdLoader& ids, Id atomic_scope,
                 Id is_asked) {
  const Id one = code.Constant(1);
  const auto claim = [&] {
    const Id elected = slot.WordPointer(code.Constant(WordAt(offsetof(Slot, elected))));
    return code.Uint(spv::OpAtomicExchange,
                     {elected, atomic_scope, code.Constant(spv::MemorySemanticsMaskNone), one});
  };
  const Id stands = code.All(std::array{is_asked, code.Not(ids.LoadIsHelper(code))});
  return code.IsZero(code.Choose(stands, claim, one));
}

// Emits a boolean that says whether the slot chooses this invocation for a trace.
Id EmitIsTraced(FunctionBuilder& code, const DeviceMemory& slot, InvocationIdLoader& ids, Id atomic_scope) {
  const Id flags = LoadSlotFlags(code, slot);
  const Id only_first = code.HasAny(flags, Slot::kOnlyFirstTraced);
  const Id is_first = code.editor().entry().stage() == Stage::kFragment
                          ? EmitIsElected(code, slot, ids, atomic_scope, only_first)
                          : EmitIsInvocationZero(code, slot, ids);
  return code.All(
      std::array{code.HasAny(flags, Slot::kTraced), code.Any(std::array{code.Not(only_first), is_first})});
}

// Emits the same for the race check. The GPU filter's preparation must have run.
Id EmitIsRaced(Builder& code, const DeviceMemory& slot, InvocationIdLoader& ids,
               const GpuFilterEmitter& filter_emitter) {
  const Id flags = LoadSlotFlags(code, slot);
  const std::vector<Id> geometry = ids.LoadGeometry(code);
  const Id workgroups =
      code.Uint(spv::OpIMul, {code.Uint(spv::OpIMul, {geometry[4], geometry[5]}), geometry[6]});
  const Id number = EmitWorkgroupNumber(code, slot, ids);
  const Id raced = code.Constant(kRacedWorkgroups);
  const Id is_at_an_end = code.Any(
      std::array{code.Bool(spv::OpULessThan, {number, raced}),
                 code.Bool(spv::OpULessThanEqual, {code.Uint(spv::OpISub, {workgroups, number}), raced})});
  const Id is_chosen = code.Bool(spv::OpSelect, {code.HasAny(flags, Slot::kOnlyEndsRaced), is_at_an_end,
                                                 filter_emitter.EmitWorkgroupTest(code)});
  return code.All(std::array{code.HasAny(flags, Slot::kRaced), is_chosen});
}

}  // namespace

CompactPacketWriter::CompactPacketWriter(PacketWriter& writer, Site header_site)
    : writer_(writer),
      editor_(writer.editor()),
      header_site_(std::move(header_site)),
      header_variables_(editor_),
      lost_records_(editor_.AddPrivate(editor_.Uint())),
      lost_words_(editor_.AddPrivate(editor_.Uint())) {}

void CompactPacketWriter::EmitOpening(Builder& code) {
  writer_.EmitInvocationHeader(code, header_site_, Filtered::kYes, header_variables_);
}

void CompactPacketWriter::OpenWhereTraced() {
  OpenAtEntry(Filtered::kYes, [&](FunctionBuilder& code, const DeviceMemory& slot) {
    return EmitIsTraced(code, slot, writer_.ids(), writer_.atomic_scope());
  });
}

// A race involves two invocations, so the capture filter must not leave either out.
void CompactPacketWriter::OpenWhereRaced(const Chooser& is_wanted) {
  OpenAtEntry(Filtered::kNo, [&](FunctionBuilder& code, const DeviceMemory& slot) {
    const Id is_raced = EmitIsRaced(code, slot, writer_.ids(), writer_.filter_emitter());
    return code.Choose(
        is_raced, [&] { return is_wanted(code, slot); }, is_raced, editor_.Bool());
  });
}

void CompactPacketWriter::OpenAtEntry(Filtered filtered, const Chooser& is_chosen) {
  FunctionBuilder code(editor_, {});
  const Id slot_address = writer_.push_block().LoadSlotAddress(code);
  code.If(IsAddress(code, code.Components(slot_address, editor_.Uint(), 2)), [&] {
    code.If(is_chosen(code, DeviceMemory(code, writer_.views(), slot_address)),
            [&] { writer_.EmitInvocationHeader(code, header_site_, filtered, header_variables_); });
  });
  Builder call(editor_);
  call.Call(code.Finish());
  editor_.RunAtEntry(call.Take());
}

void CompactPacketWriter::EmitPacket(Builder& code, Id key, uint32_t records, std::span<const Id> arguments) {
  Id& function = writers_[arguments.size()];
  if (function == 0) function = GenerateWriter(arguments.size());
  code.Call(function, {key, code.Constant(records)}, arguments);
}

// Generates `void Write(uint key, uint records, uint words...)`.
Id CompactPacketWriter::GenerateWriter(size_t argument_words) {
  FunctionBuilder code(editor_, std::vector<Id>(2 + argument_words, editor_.Uint()));
  WithLog(code, [&](const LogAccess& log) {
    const Id uvec4 = editor_.Vector(editor_.Uint(), 4);
    LogAccess::Header header{};
    std::ranges::copy(
        code.Components(code.Value(spv::OpLoad, uvec4, {header_variables_.header}), editor_.Uint(), 4),
        header.begin());
    const Id header_offset = code.Uint(spv::OpLoad, {header_variables_.offset});
    const Id size = code.Constant(CompactPacketWords(static_cast<uint32_t>(argument_words)));
    const Id no_room = code.Constant(kNoRoom);
    const Id offset = code.Choose(
        code.Not(code.IsZero(header_offset)),
        [&] { return log.Reserve(header, size, header_site_.level >= Level::kError); }, no_room);
    code.If(code.IsZero(offset), [&] {
      // The invocation stops reserving, so the cursor passes the end by at most one packet for each running
      // invocation.
      code.Statement(spv::OpStore, {header_variables_.offset, no_room});
      code.AddTo(lost_records_, code.parameters()[1]);
      code.AddTo(lost_words_, size);
    });
    code.If(code.Not(code.IsZero(offset)), [&] {
      std::vector<Id> values;
      for (const Id word : code.parameters().subspan(2)) values.push_back(log.Freeze(header, word));
      const Id site_and_lanes = code.Uint(
          spv::OpBitwiseOr,
          {code.Uint(spv::OpShiftLeftLogical, {code.parameters()[0], code.Constant(8)}), code.Constant(1)});
      const Id check = EmitMix(code, header[WordAt(offsetof(LogHeader, epoch))],
                               std::array{offset, site_and_lanes, header_offset});
      std::vector<Id> words{site_and_lanes, header_offset, check,
                            code.Uint(spv::OpIAdd, {check, EmitMix(code, check, values)})};
      words.insert(words.end(), values.begin(), values.end());
      for (uint32_t i = 0; i < words.size(); ++i)
        log.StoreWord(code.Uint(spv::OpIAdd, {offset, code.Constant(i)}), words[i]);
    });
  });
  return code.Finish();
}

void CompactPacketWriter::CountLossAtExit() {
  FunctionBuilder code(editor_, {});
  const Id records = code.Uint(spv::OpLoad, {lost_records_});
  code.If(code.Not(code.IsZero(records)), [&] {
    WithLog(code,
            [&](const LogAccess& log) { log.CountLoss(records, code.Uint(spv::OpLoad, {lost_words_})); });
  });
  editor_.RunAtExit(code.Finish());
}

void CompactPacketWriter::WithLog(FunctionBuilder& code,
                                  const std::function<void(const LogAccess&)>& use) const {
  const Id address =
      code.Value(spv::OpLoad, editor_.Vector(editor_.Uint(), 2), {header_variables_.log_address});
  code.If(IsAddress(code, code.Components(address, editor_.Uint(), 2)),
          [&] { use(LogAccess(code, writer_.views(), address, writer_.atomic_scope())); });
}

}  // namespace shaderlog::spirv
