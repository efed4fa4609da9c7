#include "lib/record/batch_codec.h"

#include <algorithm>
#include <unordered_set>

#include "lib/record/progression.h"

namespace shaderlog {
namespace {

// A column is a progression if each value is the one before plus a fixed step, as sorted thread numbers and
// constants are. The numbers are stored.
enum class ColumnForm : uint8_t { kPlain, kProgression };

template <typename T>
void WriteColumn(const std::vector<T>& values, ByteWriter& out) {
  if (values.size() >= 4 && IsProgression<T>(values, values[1] - values[0])) {
    out.Fixed(ColumnForm::kProgression);
    out.Fixed<T>(values[0]);
    out.Fixed<T>(values[1] - values[0]);
  } else {
    out.Fixed(ColumnForm::kPlain);
    out.Raw(AsBytes(values));
  }
}

template <typename T>
std::vector<T> ReadColumn(ByteReader& in, uint32_t count) {
  const auto form = in.Fixed<ColumnForm>();
  if (form == ColumnForm::kPlain) return in.Array<T>(count);
  if (form != ColumnForm::kProgression) Fail("a column has the unknown form {}", static_cast<int>(form));
  const auto [first, step] = in.Fixed<std::array<T, 2>>();
  std::vector<T> values(count);
  FillProgression<T>(values, first, step);
  return values;
}

// A section's shape is its stage plus 1, followed by its grid. This number alone repeats the previous shape.
constexpr uint64_t kSameShape = 0;

void WriteShape(const Section& section, const Section* before, ByteWriter& out) {
  if (before != nullptr && before->stage == section.stage && before->grid == section.grid)
    return out.Varint(kSameShape);
  out.Varint(static_cast<uint8_t>(section.stage) + 1);
  for (const uint32_t groups : section.grid.groups) out.Varint(groups);
  for (const uint32_t size : section.grid.group_size) out.Varint(size);
}

void ReadShape(ByteReader& in, const Section* before, Section& section) {
  const uint64_t start = in.Varint();
  if (start == kSameShape) {
    if (before == nullptr) Fail("the first section claims to follow another");
    section.stage = before->stage;
    section.grid = before->grid;
    return;
  }
  section.stage = kStageNames.FromNumber(start - 1);
  for (uint32_t& groups : section.grid.groups) groups = in.Varint32();
  for (uint32_t& size : section.grid.group_size) size = in.Varint32();
}

}  // namespace

void WriteOutline(const Batch& batch, ByteWriter& out) {
  out.Varint(batch.sections.size());
  OriginWriter origins(out);
  const Section* before = nullptr;
  for (const Section& section : batch.sections) {
    origins.Write(section.origin);
    WriteShape(section, before, out);
    before = &section;
    out.Varint(section.end - section.begin);
  }
  out.Varint(batch.tables.size());
  for (const ValueTable& table : batch.tables) {
    out.Varint(static_cast<uint32_t>(table.site));
    out.Varint(table.rows);
    out.Varint(table.columns.size());
  }
}

Batch ReadOutline(ByteReader& in, size_t max_columns) {
  Batch batch;
  const uint32_t sections = in.AtMost(kMaxBatchRows, "a batch's number of sections");
  batch.sections.reserve(sections);
  OriginReader origins(in);
  for (Row rows = 0; batch.sections.size() < sections;) {
    Section& section = batch.sections.emplace_back(Section{{origins.Read()}});
    ReadShape(in, rows == 0 ? nullptr : &section - 1, section);
    section.begin = rows;
    rows += in.AtMost(kMaxBatchRows - rows, "a section's number of rows");
    section.end = rows;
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
    const uint32_t columns = in.AtMost(kMaxRecordWords, "a site's number of words");
    if (columns > max_columns) Fail("a batch lists more columns than it can hold");
    max_columns -= columns;
    table.columns.resize(columns);
    unplaced -= table.rows;
  }
  if (unplaced != 0) Fail("{} rows of a batch belong to no site", unplaced);
  return batch;
}

size_t OutlinedBytes(const Batch& batch) {
  size_t bytes = OutlinedRows(batch) * sizeof(uint64_t);
  for (const ValueTable& table : batch.tables) bytes += table.rows * table.columns.size() * sizeof(uint32_t);
  return bytes;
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
  out.reserve(out.size() + OutlinedBytes(batch));
  WriteColumn(batch.invocations, writer);
  if (batch.tables.size() > 1) writer.Raw(AsBytes(batch.table_of_row));
  for (const ValueTable& table : batch.tables) {
    for (const std::vector<uint32_t>& column : table.columns) WriteColumn(column, writer);
  }
}

Batch DecodeBatch(std::string_view bytes) {
  if (bytes.size() > kMaxBatchBytes) {
    Fail("a batch of {} bytes is over the limit of {}", bytes.size(), kMaxBatchBytes);
  }
  ByteReader reader(bytes);
  Batch batch = ReadOutline(reader, bytes.size());
  const Row rows = OutlinedRows(batch);
  batch.invocations = ReadColumn<uint64_t>(reader, rows);
  if (batch.tables.size() > 1) {
    batch.table_of_row = reader.Array<uint16_t>(rows);
    CheckTableOfRow(batch);
  } else {
    batch.table_of_row.resize(rows);
  }
  for (ValueTable& table : batch.tables) {
    for (std::vector<uint32_t>& column : table.columns) column = ReadColumn<uint32_t>(reader, table.rows);
  }
  reader.ExpectEnd();
  return batch;
}

}  // namespace shaderlog
