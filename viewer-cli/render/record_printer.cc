#include "viewer-cli/render/record_printer.h"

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
  const BatchSource source{store_, records.run, definitions_[records.run], records.batch};
  return AppendRecords(out_.text(), *form_, source, records.positions, go_on);
}

}  // namespace shaderlog::cli
