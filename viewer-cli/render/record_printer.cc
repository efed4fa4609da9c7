#include "viewer-cli/render/record_printer.h"

#include <system_error>
#include <utility>

namespace shaderlog::cli {
namespace {

// A smaller batch takes less time to format than to hand over.
constexpr Row kLargeBatchRows = 1024;
constexpr uint64_t kLargeBatchesBeforeThreads = 8;

RecordStyle StyleFor(const Output& out, RecordStyle style) {
  style.for_terminal |= out.kind() == Output::Kind::kTerminal;
  return style;
}

}  // namespace

RecordPrinter::RecordPrinter(Output& out, const RecordStyle& style)
    : out_(out), style_(StyleFor(out, style)), formatter_(MakeFormatter(style_)) {
  formatter_->AppendHeader(out_.text());
}

void RecordPrinter::UseStore(uint64_t store) {
  if (store != store_) ForgetRuns();
  store_ = store;
}

void RecordPrinter::Print(Reply& reply) {
  if (auto* records = std::get_if<Records>(&reply)) return PrintRecords(std::move(*records));
  AwaitThreads();
  if (const auto* run = std::get_if<Run>(&reply)) {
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

void RecordPrinter::PrintRecords(Records records) {
  const bool is_large = records.batch.size() >= kLargeBatchRows && out_.kind() != Output::Kind::kTerminal;
  if (is_large && large_batches_++ == kLargeBatchesBeforeThreads) StartThreads();
  if (parallel_ && (is_large || parallel_->has_unwritten())) {
    const Definitions& definitions = definitions_[records.run];
    return parallel_->Print(store_, definitions, std::move(records));
  }
  const auto flush = [this] {
    out_.FlushIfFull();
    return true;
  };
  AppendRecords(out_.text(), *formatter_, SourceOf(records), records.positions, flush,
                {.step = RowSteps::kBulk});
}

Row RecordPrinter::PrintWhile(const Records& records, const std::function<bool()>& go_on) {
  AwaitThreads();
  return AppendRecords(out_.text(), *formatter_, SourceOf(records), records.positions, go_on);
}

void RecordPrinter::Flush() {
  AwaitThreads();
  out_.Flush();
}

BatchSource RecordPrinter::SourceOf(const Records& records) {
  return {store_, records.run, definitions_[records.run], records.batch};
}

void RecordPrinter::StartThreads() {
  try {
    parallel_.emplace(out_, *formatter_, style_);
  } catch (const std::system_error&) {
    // The process may have no more threads, and this one can do the work.
  }
}

void RecordPrinter::AwaitThreads() {
  if (parallel_) parallel_->Flush();
}

}  // namespace shaderlog::cli
