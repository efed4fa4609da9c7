#include "viewer-cli/render/record_printer.h"

#include "viewer-cli/render/message_writer.h"

namespace shaderlog::cli {
namespace {

std::unique_ptr<RecordForm> MakeForm(const RecordStyle& style) {
  switch (style.format) {
    case RecordFormat::kMessage:
      return MakeMessageForm(style);
    case RecordFormat::kJson:
      return MakeJsonForm();
    case RecordFormat::kCsv:
      return MakeCsvForm();
    default:
      return MakeTextForm(style);
  }
}

}  // namespace

RecordPrinter::RecordPrinter(Output& out, const RecordStyle& style) : out_(out), form_(MakeForm(style)) {
  form_->AppendHeader(out_.text());
}

void RecordPrinter::UseStore(uint64_t store) {
  if (std::exchange(store_, store) != store) ForgetRuns();
}

void RecordPrinter::Print(const Reply& reply) {
  if (const auto* records = std::get_if<Records>(&reply)) {
    PrintWhile(*records, [this] {
      out_.FlushIfFull();
      return true;
    });
  } else if (const auto* run = std::get_if<Run>(&reply)) {
    // A tail may see any number of runs. Records that follow word of a run's end bring their definitions.
    if (run->state != RunState::kRunning) definitions_.erase(run->id);
    form_->ExpectRun(*run);
  } else if (const auto* added = std::get_if<RunDefinitions>(&reply)) {
    Definitions& definitions = definitions_[added->run];
    definitions.Add(added->list);
    form_->ExpectSites(definitions, added->list.sites);
  }
}

Row RecordPrinter::PrintWhile(const Records& records, const std::function<bool()>& go_on) {
  const Batch& batch = records.batch;
  const Definitions& definitions = definitions_[records.run];
  CheckAgainst(batch, definitions);
  std::vector<std::pair<const Site&, MessageWriter>> sites;
  sites.reserve(batch.tables.size());
  for (const ValueTable& table : batch.tables) {
    const Site& site = definitions.site(table.site);
    sites.emplace_back(site, MessageWriter(site.format));
  }

  form_->BeginBatch({store_, records.run, definitions, batch});
  const RowIndex index(batch);
  std::array<uint32_t, kMaxRecordWords> words;
  for (const Section& section : batch.sections) {
    form_->BeginSection(section);
    for (Row row = section.begin; row < section.end; ++row) {
      const size_t table = batch.table_of_row[row];
      const auto& [site, writer] = sites[table];
      Record record{
          section, site, table, batch.invocations[row], records.positions[row], index.ValuesOf(row, words)};
      record.message = writer.Write(record.arguments(), scratch_);
      form_->Append(out_.text(), record);
      if (!go_on()) return row + 1;
    }
  }
  return batch.size();
}

}  // namespace shaderlog::cli
