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

// Emits CompactPacketWords.
Id EmitPacketWords(Builder& code, Id argument_words) {
  const Id padded =
      code.Uint(spv::OpIAdd, {argument_words, code.Constant(kPacketHeaderWords + kPacketAlignment - 1)});
  return code.Uint(spv::OpBitwiseAnd, {padded, code.Constant(~(kPacketAlignment - 1))});
}

// A compact packet that has its room, and is yet to be stored.
struct Reserved {
  // `chain` is the state of the payload check after the last argument.
  std::vector<Id> EmitHeader(Builder& code, Id chain) const {
    return {site_and_lanes, invocation_header, check, code.Uint(spv::OpIAdd, {check, chain})};
  }

  const LogAccess& log;
  const LogAccess::Header& log_header;
  Id offset, site_and_lanes, invocation_header, check;
};

void StoreEach(Builder& code, const Reserved& packet, std::span<const Id> arguments) {
  std::vector<Id> values;
  for (const Id word : arguments) values.push_back(packet.log.Freeze(packet.log_header, word));
  std::vector<Id> words = packet.EmitHeader(code, EmitMix(code, packet.check, values));
  words.insert(words.end(), values.begin(), values.end());
  for (uint32_t i = 0; i < words.size(); ++i)
    packet.log.StoreWord(code.Uint(spv::OpIAdd, {packet.offset, code.Constant(i)}), words[i]);
}

// Stores the first `count` arguments and then the header, all with one instruction.
void StoreInLoop(FunctionBuilder& code, const Reserved& packet, std::span<const Id> arguments, Id count) {
  const Id chain = code.editor().AddPrivate(code.editor().Uint());
  code.Statement(spv::OpStore, {chain, packet.check});
  const Id header_words = code.Constant(kPacketHeaderWords);
  code.For(code.Uint(spv::OpIAdd, {count, header_words}), [&](Id round) {
    const Id is_argument = code.Bool(spv::OpULessThan, {round, count});
    const Id in_header = code.Uint(spv::OpISub, {round, count});
    const Id before = code.Uint(spv::OpLoad, {chain});
    Id word = code.Pick(in_header, packet.EmitHeader(code, before));
    if (!arguments.empty()) {
      const Id value =
          packet.log.Freeze(packet.log_header, code.Pick(round, {arguments.begin(), arguments.end()}));
      const Id after = EmitMix(code, before, std::array{value});
      code.Statement(spv::OpStore, {chain, code.Uint(spv::OpSelect, {is_argument, after, before})});
      word = code.Uint(spv::OpSelect, {is_argument, value, word});
    }
    const Id place =
        code.Uint(spv::OpSelect, {is_argument, code.Uint(spv::OpIAdd, {round, header_words}), in_header});
    packet.log.StoreWord(code.Uint(spv::OpIAdd, {packet.offset, place}), word);
  });
}

}  // namespace

CompactPacketWriter::CompactPacketWriter(PacketWriter& writer, Site header_site)
    : writer_(writer),
      editor_(writer.editor()),
      header_site_(std::move(header_site)),
      header_variables_(editor_),
      lost_records_(editor_.AddPrivate(editor_.Uint())),
      lost_words_(editor_.AddPrivate(editor_.Uint())),
      family_(writer.AddFamily(
          {.leading_parameters = 2,
           .accesses = 5,
           .generate = [this](size_t words,
                              WriterFamily::Width width) { return GenerateWriter(words, width); },
           .may_write =
               [this](Builder& code) {
                 return IsAddress(code, code.Components(LoadLogAddress(code), editor_.Uint(), 2));
               }})) {}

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
  const Id function = family_.FunctionFor(arguments.size());
  code.Call(function, {key, code.Constant(records)}, arguments);
}

// Generates `void Write(uint key, uint records, uint words...)`.
Id CompactPacketWriter::GenerateWriter(size_t argument_words, WriterFamily::Width width) {
  const bool is_fixed = width == WriterFamily::Width::kFixed;
  FunctionBuilder code(editor_, std::vector<Id>(argument_words + (is_fixed ? 2 : 3), editor_.Uint()));
  const std::span<const Id> parameters = code.parameters();
  WithLog(code, [&](const LogAccess& log) {
    const Id uvec4 = editor_.Vector(editor_.Uint(), 4);
    LogAccess::Header header{};
    std::ranges::copy(
        code.Components(code.Value(spv::OpLoad, uvec4, {header_variables_.header}), editor_.Uint(), 4),
        header.begin());
    const Id header_offset = code.Uint(spv::OpLoad, {header_variables_.offset});
    const Id size = is_fixed ? code.Constant(CompactPacketWords(static_cast<uint32_t>(argument_words)))
                             : EmitPacketWords(code, parameters.back());
    const Id offset = EmitReservation(code, log, header, parameters[1], size);
    code.If(code.Not(code.IsZero(offset)), [&] {
      const Id site_and_lanes = code.Uint(
          spv::OpBitwiseOr,
          {code.Uint(spv::OpShiftLeftLogical, {parameters[0], code.Constant(8)}), code.Constant(1)});
      const Id check = EmitMix(code, header[WordAt(offsetof(LogHeader, epoch))],
                               std::array{offset, site_and_lanes, header_offset});
      const Reserved packet{log, header, offset, site_and_lanes, header_offset, check};
      const std::span<const Id> arguments = parameters.subspan(2, argument_words);
      if (is_fixed) return StoreEach(code, packet, arguments);
      StoreInLoop(code, packet, arguments, parameters.back());
    });
  });
  return code.Finish();
}

// Returns the offset of `size` new words. If there is no room, it counts the loss and returns kNoRoom.
Id CompactPacketWriter::EmitReservation(FunctionBuilder& code, const LogAccess& log,
                                        const LogAccess::Header& header, Id records, Id size) const {
  const Id no_room = code.Constant(kNoRoom);
  const Id offset = code.Choose(
      code.Not(code.IsZero(code.Uint(spv::OpLoad, {header_variables_.offset}))),
      [&] { return log.Reserve(header, size, header_site_.level >= Level::kError); }, no_room);
  code.If(code.IsZero(offset), [&] {
    // The invocation stops reserving, so the cursor passes the end by at most one packet for each running
    // invocation.
    code.Statement(spv::OpStore, {header_variables_.offset, no_room});
    code.AddTo(lost_records_, records);
    code.AddTo(lost_words_, size);
  });
  return offset;
}

Id CompactPacketWriter::LoadLogAddress(Builder& code) const {
  return code.Value(spv::OpLoad, editor_.Vector(editor_.Uint(), 2), {header_variables_.log_address});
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
  const Id address = LoadLogAddress(code);
  code.If(IsAddress(code, code.Components(address, editor_.Uint(), 2)),
          [&] { use(LogAccess(code, writer_.views(), address, writer_.atomic_scope())); });
}

}  // namespace shaderlog::spirv
