#include "lib/spirv/probes/compact_packet_writer.h"

#include <cstddef>

#include "lib/packet/log_memory.h"
#include "lib/packet/packet.h"
#include "lib/spirv/probes/chosen.h"

namespace shaderlog::spirv {

CompactPacketWriter::CompactPacketWriter(PacketWriter& writer, Site introduction)
    : writer_(writer),
      editor_(writer.editor()),
      introduction_(std::move(introduction)),
      introduced_(editor_),
      lost_records_(editor_.AddPrivate(editor_.Uint())),
      lost_words_(editor_.AddPrivate(editor_.Uint())) {}

void CompactPacketWriter::EmitOpening(Builder& code) {
  writer_.EmitIntroduction(code, introduction_, Sieved::kYes, introduced_);
}

void CompactPacketWriter::OpenWhereTraced() {
  OpenAtEntry(Sieved::kYes, [&](FunctionBuilder& code, const DeviceMemory& slot) {
    return EmitIsTraced(code, slot, writer_.ids(), writer_.atomic_scope());
  });
}

// A race takes two, so the capture filter mustn't leave any invocation out.
void CompactPacketWriter::OpenWhereRaced() {
  OpenAtEntry(Sieved::kNo, [&](FunctionBuilder& code, const DeviceMemory& slot) {
    return EmitIsRaced(code, slot, writer_.ids(), writer_.filter_emitter());
  });
}

void CompactPacketWriter::OpenAtEntry(
    Sieved sieved, const std::function<Id(FunctionBuilder&, const DeviceMemory&)>& is_chosen) {
  FunctionBuilder code(editor_, {});
  const Id slot_address = writer_.push_block().LoadSlotAddress(code);
  code.If(IsAddress(code, code.Components(slot_address, editor_.Uint(), 2)), [&] {
    code.If(is_chosen(code, DeviceMemory(code, writer_.views(), slot_address)),
            [&] { writer_.EmitIntroduction(code, introduction_, sieved, introduced_); });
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

// void Write(uint key, uint records, uint words...)
Id CompactPacketWriter::GenerateWriter(size_t argument_words) {
  FunctionBuilder code(editor_, std::vector<Id>(2 + argument_words, editor_.Uint()));
  WithLog(code, [&](const LogAccess& log) {
    const Id uvec4 = editor_.Vector(editor_.Uint(), 4);
    LogAccess::Header header{};
    std::ranges::copy(
        code.Components(code.Value(spv::OpLoad, uvec4, {introduced_.header}), editor_.Uint(), 4),
        header.begin());
    const Id introduction = code.Uint(spv::OpLoad, {introduced_.offset});
    const Id size = code.Constant(CompactPacketWords(static_cast<uint32_t>(argument_words)));
    const Id no_room = code.Constant(kNoRoom);
    const Id offset = code.Choose(
        code.Not(code.IsZero(introduction)), [&] { return Reserve(code, log, header, size); }, no_room);
    code.If(code.IsZero(offset), [&] {
      // It tries no more, so the cursor passes the end by no more than a packet for each running invocation.
      code.Statement(spv::OpStore, {introduced_.offset, no_room});
      code.AddTo(lost_records_, code.parameters()[1]);
      code.AddTo(lost_words_, size);
    });
    code.If(code.Not(code.IsZero(offset)), [&] {
      std::vector<Id> values;
      for (const Id word : code.parameters().subspan(2)) values.push_back(log.Pinned(header, word));
      const Id site_and_lanes = code.Uint(
          spv::OpBitwiseOr,
          {code.Uint(spv::OpShiftLeftLogical, {code.parameters()[0], code.Constant(8)}), code.Constant(1)});
      const Id check = EmitMix(code, header[WordAt(offsetof(LogHeader, epoch))],
                               std::array{offset, site_and_lanes, introduction});
      std::vector<Id> words{site_and_lanes, introduction, check,
                            code.Uint(spv::OpIAdd, {check, EmitMix(code, check, values)})};
      words.insert(words.end(), values.begin(), values.end());
      for (uint32_t i = 0; i < words.size(); ++i)
        log.StoreWord(code.Uint(spv::OpIAdd, {offset, code.Constant(i)}), words[i]);
    });
  });
  return code.Finish();
}

Id CompactPacketWriter::Reserve(FunctionBuilder& code, const LogAccess& log, const LogAccess::Header& header,
                                Id size) const {
  const auto reserve = [&](size_t cursor_field, size_t end_field) {
    const Id offset = log.Atomic(spv::OpAtomicIAdd, cursor_field, size);
    const Id fits = code.Bool(spv::OpULessThan, {offset, header[WordAt(end_field)]});
    return code.Uint(spv::OpSelect, {fits, offset, code.Constant(kNoRoom)});
  };
  const Id offset = reserve(offsetof(LogHeader, main_cursor), offsetof(LogHeader, main_end));
  if (introduction_.level < Level::kError) return offset;
  const auto in_reserve = [&] {
    return reserve(offsetof(LogHeader, reserve_cursor), offsetof(LogHeader, reserve_end));
  };
  return code.Choose(code.IsZero(offset), in_reserve, offset);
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
  const Id address = code.Value(spv::OpLoad, editor_.Vector(editor_.Uint(), 2), {introduced_.log_address});
  code.If(IsAddress(code, code.Components(address, editor_.Uint(), 2)),
          [&] { use(LogAccess(code, writer_.views(), address, writer_.atomic_scope())); });
}

}  // namespace shaderlog::spirv
