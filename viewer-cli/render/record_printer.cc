#include "viewer-cli/render/record_printer.h"

namespace shaderlog::cli {
namespace {

std::unique_ptr<RecordFormatter> MakeFormatter(RecordStyle style, const Output& out) {
  style.for_terminal |= out.kind() == Output::Kind::kTerminal;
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

}  // namespace

RecordPrinter::RecordPrinter(Output& out, const RecordStyle& style)
    : out_(out), formatter_(MakeFormatter(style, out)) {
  formatter_->AppendHeader(out_.text());
}

void RecordPrinter::UseStore(uint64_t store) {
  if (store != store_) ForgetRuns();
  store_ = store;
}

void RecordPrinter::Print(const Reply& reply) {
  if (const auto* records = std::get_if<Records>(&reply)) {
    PrintWhile(*records, [this] {
      out_.FlushIfFull();
      return true;
    });
  } else if (const auto* run = std::get_if<Run>(&reply)) {
    // A tail may see any number of runs, so an ended run is forgotten. If more of its records follow, the
    // daemon sends its definitions again.
    if (run->state != RunState::kRunning) definitions_.erase(run->id);
    formatter_->ExpectRun(*run);
  } else if (const auto* added = std::get_if<RunDefinitions>(&reply)) {
    Definitions& definitions = definitions_[added->run];
    definitions.Add(added->list);
    formatter_->ExpectSites(definitions, added->list.sites);
  }
}

Row RecordPrinter::PrintWhile(const Records& records, const std::function<bool()>& go_on) {
  const BatchSource source{store_, records.run, definitions_[records.run], records.batch};
  return AppendRecords(out_.text(), *formatter_, source, records.positions, go_on);
}

}  // namespace shaderlog::cli
