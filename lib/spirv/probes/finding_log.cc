#include "lib/spirv/probes/finding_log.h"

#include <algorithm>

#include "lib/spirv/pass.h"

namespace shaderlog::spirv {
namespace {

constexpr size_t kMaxGroupSize = 32;  // A word has a bit for each record that is still to be logged.

Id EmitAddIf(Builder& code, Id condition, Id sum, Id amount) {
  return code.Uint(spv::OpIAdd, {sum, code.Uint(spv::OpSelect, {condition, amount, code.Constant(0)})});
}

// Generates `void LogIf(bool condition, uint key, uint words...)`.
Id GenerateLogIf(Editor& editor, CompactPacketWriter& writer, size_t words) {
  std::vector<Id> types(2 + words, editor.Uint());
  types[0] = editor.Bool();
  FunctionBuilder code(editor, types);
  const std::span parameters = code.parameters();
  code.If(parameters[0], [&] { writer.EmitPacket(code, parameters[1], 1, parameters.subspan(2)); });
  return code.Finish();
}

}  // namespace

FindingLog::FindingLog(Editor& editor, Logger& logger, Level level)
    : logger_(logger), level_(level), writer_(logger.NewCompactWriter(level)), code_(editor, {}) {}

Id FindingLog::NoRoomKey(Check check) {
  Id& key = no_room_keys_[check];
  if (key != 0) return key;
  const PrintfFormat format(
      "other findings had no room, and show once those of this invocation are mended: times=%r",
      std::array{ArgumentType{}});
  key = code_.Constant(logger_.Declare({{.level = level_, .format = format, .detail = check}}));
  return key;
}

void FindingLog::Add(Record record) {
  are_found_.push_back(record.is_found);
  const auto group = std::ranges::find_if(groups_, [&](const Group& records) {
    return records.front().packet.size() == record.packet.size() && records.size() < kMaxGroupSize;
  });
  (group != groups_.end() ? *group : groups_.emplace_back()).push_back(std::move(record));
}

void FindingLog::AddCount(Record record) {
  are_found_.push_back(record.is_found);
  counts_.push_back(std::move(record));
}

void FindingLog::AddCall(Id is_found, Id function) {
  are_found_.push_back(is_found);
  calls_.emplace_back(is_found, function);
}

void FindingLog::Finish() {
  code_.If(code_.Any(are_found_), [&] {
    writer_.EmitOpening(code_);
    if (!groups_.empty()) EmitRecords();
    for (const auto& call : calls_) code_.If(call.first, [&] { code_.Call(call.second); });
  });
  code_.editor().RunAtExit(code_.Finish());
}

void FindingLog::EmitRecords() {
  const size_t rounds = std::ranges::max_element(groups_, {}, &Group::size)->size() + counts_.size();
  if (!counts_.empty()) groups_.push_back(counts_);
  std::vector<Id> pending;
  for (const Group& records : groups_) {
    Id& bits = pending.emplace_back(code_.Constant(0));
    for (size_t i = 0; i < records.size(); ++i)
      bits = EmitAddIf(code_, records[i].is_found, bits, code_.Constant(1U << i));
  }
  if (rounds == 1) {
    EmitRound(pending);
    return;
  }
  pending = code_.Repeat(static_cast<uint32_t>(rounds), pending,
                         [&](std::span<const Id> before) { return EmitRound(before); });
  if (logger_.target().driver_rounds != UINT32_MAX) EmitCountOfLeft(pending);
}

// Logs the first pending record of each group, and returns those that are then pending.
std::vector<Id> FindingLog::EmitRound(std::span<const Id> pending) {
  std::vector<Id> after;
  std::vector<Id> are_due;
  for (const Group& records : groups_) {
    const Id bits = pending[after.size()];
    std::vector<Id> packet = records.back().packet;
    for (size_t i = records.size() - 1; i-- > 0;) {
      const Id is_next = code_.HasAny(bits, 1U << i);
      for (size_t word = 0; word < packet.size(); ++word)
        packet[word] = code_.Uint(spv::OpSelect, {is_next, records[i].packet[word], packet[word]});
    }
    const Id log_if = GenerateLogIf(code_.editor(), writer_, packet.size() - 1);
    Id is_due = code_.Not(code_.IsZero(bits));
    if (!counts_.empty() && &records == &groups_.back())
      is_due = code_.All(std::array{is_due, code_.Not(code_.Any(are_due))});
    are_due.push_back(is_due);
    code_.Call(log_if, {is_due}, packet);
    const Id rest = code_.Uint(spv::OpBitwiseAnd, {bits, code_.Uint(spv::OpISub, {bits, code_.Constant(1)})});
    after.push_back(code_.Uint(spv::OpSelect, {is_due, rest, bits}));
  }
  return after;
}

// The driver may have cut the loop short. The records that it left are counted, under one of their checks.
void FindingLog::EmitCountOfLeft(std::span<const Id> pending) {
  Id count = code_.Constant(0);
  Id key = count;
  for (size_t group = 0; group < groups_.size(); ++group) {
    for (size_t i = 0; i < groups_[group].size(); ++i) {
      const Record& record = groups_[group][i];
      const Id is_left = code_.All(std::array{record.has_level, code_.HasAny(pending[group], 1U << i)});
      count = EmitAddIf(code_, is_left, count, record.packet.back());
      key = code_.Uint(spv::OpSelect, {is_left, NoRoomKey(record.check), key});
    }
  }
  code_.If(code_.Not(code_.IsZero(count)), [&] { writer_.EmitPacket(code_, key, 1, std::array{count}); });
}

}  // namespace shaderlog::spirv
