#include "viewer-cli/render/record_formatter.h"

#include <algorithm>
#include <utility>

namespace shaderlog::cli {

InvocationIds Record::ids() const {
  InvocationIds ids = ExpandKey(section.stage, section.grid, invocation);
  if (const auto word = site.primitive_word()) ids.primitive = words[*word];
  return ids;
}

std::optional<Scalar> Record::depth() const {
  const auto word = site.depth_word();
  return word ? std::optional(Scalar(FragmentFields::kDepthType, words.subspan(*word), 0)) : std::nullopt;
}

std::optional<uint64_t> Record::view() const {
  if (!site.extra_ids.view) return std::nullopt;
  return words[0];
}

std::optional<uint64_t> Record::sample() const {
  if (!site.extra_ids.sample) return std::nullopt;
  return words[site.extra_ids.view ? 1 : 0];
}

std::optional<std::array<Scalar, 3>> Record::tess_coord() const {
  if (!site.extra_ids.tess_coord) return std::nullopt;
  constexpr ArgumentType kType{ScalarKind::kFloat, 32, 3};
  const std::span<const uint32_t> floats = words.subspan(site.extra_ids.words() - kType.words());
  return std::array{Scalar(kType, floats, 0), Scalar(kType, floats, 1), Scalar(kType, floats, 2)};
}

RecordReader::RecordReader(const BatchSource& source, std::span<const uint64_t> positions)
    : index_(source.batch), positions_(positions) {
  CheckAgainst(source.batch, source.definitions);
  tables_.reserve(source.batch.tables.size());
  for (const ValueTable& table : source.batch.tables) {
    const Site& site = source.definitions.site(table.site);
    tables_.push_back({site, table.columns, MessageWriter(site.format)});
  }
}

void RecordFormatter::AppendRows(std::string& out, RecordReader& reader, const Section& section, Row begin,
                                 Row end) {
  for (Row row = begin; row < end; ++row) Append(out, reader.Read(section, row));
}

Row AppendRecords(std::string& out, RecordFormatter& formatter, const BatchSource& source,
                  std::span<const uint64_t> positions, const std::function<bool()>& go_on, RowSteps rows) {
  RecordReader reader(source, positions);
  formatter.BeginBatch(source);
  Row row = rows.begin;
  for (const Section& section : source.batch.sections) {
    const Row end = std::min(section.end, rows.end);
    if (row < end) formatter.BeginSection(section);
    while (row < end) {
      const Row begin = std::exchange(row, std::min(row + rows.step, end));
      formatter.AppendRows(out, reader, section, begin, row);
      if (!go_on()) return row;
    }
  }
  return row;
}

std::unique_ptr<RecordFormatter> MakeFormatter(const RecordStyle& style) {
  if (!style.fields.empty()) return MakeFieldsFormatter(style);
  switch (style.format) {
    case RecordFormat::kMessage:
      return MakeMessageFormatter(style);
    case RecordFormat::kJson:
      return MakeJsonFormatter();
    case RecordFormat::kCsv:
      return MakeCsvFormatter();
    default:
      return MakeTextFormatter(style);
  }
}

}  // namespace shaderlog::cli
