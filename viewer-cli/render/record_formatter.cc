#include "viewer-cli/render/record_formatter.h"

#include "viewer-cli/render/message_writer.h"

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

Row AppendRecords(std::string& out, RecordFormatter& formatter, const BatchSource& source,
                  std::span<const uint64_t> positions, const std::function<bool()>& go_on) {
  const Batch& batch = source.batch;
  const Definitions& definitions = source.definitions;
  CheckAgainst(batch, definitions);
  std::vector<std::pair<const Site&, MessageWriter>> sites;
  sites.reserve(batch.tables.size());
  for (const ValueTable& table : batch.tables) {
    const Site& site = definitions.site(table.site);
    sites.emplace_back(site, MessageWriter(site.format));
  }

  formatter.BeginBatch(source);
  std::string scratch;
  const RowIndex index(batch);
  std::array<uint32_t, kMaxRecordWords> words;
  for (const Section& section : batch.sections) {
    formatter.BeginSection(section);
    for (Row row = section.begin; row < section.end; ++row) {
      const size_t table = batch.table_of_row[row];
      const auto& [site, writer] = sites[table];
      Record record{section, site, table, batch.invocations[row], positions[row], index.ValuesOf(row, words)};
      record.message = writer.Write(record.arguments(), scratch);
      formatter.Append(out, record);
      if (!go_on()) return row + 1;
    }
  }
  return batch.size();
}

}  // namespace shaderlog::cli
