#include "record/batch_codec.h"

#include <algorithm>
#include <unordered_set>

namespace shaderlog {

void WriteOutline(const Batch& batch, ByteWriter& out) {
  out.Varint(batch.sections.size());
  OriginWriter origins(out);
  for (const Section& section : batch.sections) {
    origins.Write(section.origin);
    out.Varint(static_cast<uint8_t>(section.stage));
    for (const uint32_t groups : section.grid.groups) out.Varint(groups);
    for (const uint32_t size : section.grid.group_size) out.Varint(size);
    out.Varint(section.end - section.begin);
  }
  out.Varint(batch.tables.size());
  for (const ValueTable& table : batch.tables) {
    out.Varint(static_cast<uint32_t>(table.site));
    out.Varint(table.rows);
    out.Varint(table.columns.size());
  }
}

Batch ReadOutline(ByteReader& in) {
  Batch batch;
  const uint32_t sections = in.AtMost(kMaxBatchRows, "a batch's number of sections");
  batch.sections.reserve(sections);
  OriginReader origins(in);
  for (Row rows = 0; batch.sections.size() < sections;) {
    Section& section = batch.sections.emplace_back(Section{{origins.Read()}});
    section.stage = kStageNames.FromNumber(in.Varint());
    for (uint32_t& groups : section.grid.groups) groups = in.Varint32();
    for (uint32_t& size : section.grid.group_size) size = in.Varint32();
    section.begin = rows;
    section.end = rows += in.AtMost(kMaxBatchRows - rows, "a section's number of rows");
    if (section.begin == section.end) Fail("a batch has an empty section");
  }

  Row unplaced = OutlinedRows(batch);
  batch.tables.resize(in.AtMost(unplaced, "a batch's number of sites"));
  std::unordered_set<SiteId> sites;
  for (ValueTable& table : batch.tables) {
    table.site = SiteId{in.AtMost(kMaxSites, "a site id")};
    if (!sites.insert(table.site).second) Fail("a batch lists a site twice");
    table.rows = in.AtMost(unplaced, "a site's number of rows");
    if (table.rows == 0) Fail("a batch lists a site with no rows");
    table.columns.resize(in.AtMost(kMaxRecordWords, "a site's number of words"));
    unplaced -= table.rows;
  }
  if (unplaced != 0) Fail("{} rows of a batch belong to no site", unplaced);
  return batch;
}

void CheckTableOfRow(const Batch& batch) {
  std::vector<uint32_t> rows(batch.tables.size());
  for (const uint16_t table : batch.table_of_row) {
    if (table >= rows.size()) Fail("a row names table {} of {}", table, rows.size());
    ++rows[table];
  }
  if (!std::ranges::equal(rows, batch.tables, {}, {}, &ValueTable::rows)) {
    Fail("a batch's rows don't match its tables");
  }
}

void EncodeBatch(const Batch& batch, std::string& out) {
  ByteWriter writer(out);
  WriteOutline(batch, writer);
  writer.Raw(AsBytes(batch.invocations));
  if (batch.tables.size() > 1) writer.Raw(AsBytes(batch.table_of_row));
  for (const ValueTable& table : batch.tables) {
    for (const std::vector<uint32_t>& column : table.columns) writer.Raw(AsBytes(column));
  }
}

Batch DecodeBatch(std::string_view bytes) {
  if (bytes.size() > kMaxBatchBytes) {
    Fail("a batch of {} bytes is over the limit of {}", bytes.size(), kMaxBatchBytes);
  }
  ByteReader reader(bytes);
  Batch batch = ReadOutline(reader);
  const Row rows = OutlinedRows(batch);
  batch.invocations = reader.Array<uint64_t>(rows);
  if (batch.tables.size() > 1) {
    batch.table_of_row = reader.Array<uint16_t>(rows);
    CheckTableOfRow(batch);
  } else {
    batch.table_of_row.resize(rows);
  }
  for (ValueTable& table : batch.tables) {
    for (std::vector<uint32_t>& column : table.columns) column = reader.Array<uint32_t>(table.rows);
  }
  reader.ExpectEnd();
  return batch;
}

}  // namespace shaderlog
