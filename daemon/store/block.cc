#include "daemon/store/block.h"

#include <numeric>

#include "daemon/store/column_codec.h"
#include "lib/base/assert.h"
#include "lib/record/batch_codec.h"

namespace shaderlog::daemon {

std::vector<uint64_t> PositionsAfter(uint64_t base, size_t count) {
  std::vector<uint64_t> positions(count);
  std::iota(positions.begin(), positions.end(), base + 1);
  return positions;
}

EncodedBlock EncodeRecordBlock(const Batch& batch, const Definitions& definitions,
                               std::span<const uint64_t> positions) {
  SHADERLOG_ASSERT(batch.size() != 0 && (positions.empty() || positions.size() == batch.size()));
  EncodedBlock block{BlockKind::kRecords, batch.size(), BoundsOf(batch, definitions)};

  std::string outline;
  ByteWriter outline_writer(outline);
  WriteOutline(batch, outline_writer);
  ByteWriter out(block.bytes);
  WritePacked(outline, out);
  WriteKeys(batch.invocations, out);
  if (batch.tables.size() > 1) WriteColumn<uint16_t>(batch.table_of_row, out);
  if (positions.empty()) {
    block.bounds[Field::kPosition] = {1, batch.size()};
    WriteCounter(batch.size(), out);
  } else {
    block.bounds[Field::kPosition] = {positions.front(), positions.back()};
    WriteColumn(positions, out);
  }
  for (const ValueTable& table : batch.tables) {
    for (const std::vector<uint32_t>& column : table.columns) WriteColumn<uint32_t>(column, out);
  }
  return block;
}

EncodedBlock EncodeCommandBlock(std::span<const Command>& commands) {
  const std::span<const Command> all = commands;
  std::string list;
  EncodeCommands(commands, list);
  const auto rows = static_cast<uint32_t>(all.size() - commands.size());
  EncodedBlock block{BlockKind::kCommands, rows, BoundsOf(all.first(rows))};
  block.bounds[Field::kPosition] = {1, rows};
  ByteWriter out(block.bytes);
  WritePacked(list, out);
  return block;
}

std::vector<Command> DecodeCommandBlock(std::string_view bytes) {
  ByteReader in(bytes);
  std::string scratch;
  const std::string_view list = ReadPacked(in, kMaxBatchBytes, scratch);
  in.ExpectEnd();
  if (list.empty()) Fail("a block has no commands");
  return DecodeCommands(list);
}

BlockDecoder::BlockDecoder(std::string_view bytes, uint64_t base) : in_(bytes), base_(base) {
  std::string scratch;
  ByteReader outline(ReadPacked(in_, kMaxBatchBytes, scratch));
  records_.batch = ReadOutline(outline);
  Batch& batch = records_.batch;
  outline.ExpectEnd();
  const Row rows = OutlinedRows(batch);
  if (rows == 0) Fail("a block has no records");
  batch.invocations = ReadKeys(in_, rows);
  if (batch.tables.size() == 1) {
    batch.table_of_row.resize(rows);
    return;
  }
  batch.table_of_row = ReadColumn<uint16_t>(in_, rows);
  CheckTableOfRow(batch);
}

void BlockDecoder::ReadPositions() {
  records_.positions = ReadColumn<uint64_t>(in_, records_.batch.size());
  for (uint64_t& position : records_.positions) position += base_;
}

void BlockDecoder::ReadValues() {
  for (ValueTable& table : records_.batch.tables) {
    for (std::vector<uint32_t>& column : table.columns) column = ReadColumn<uint32_t>(in_, table.rows);
  }
  in_.ExpectEnd();
}

}  // namespace shaderlog::daemon
