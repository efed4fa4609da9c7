#include "viewer-cli/render/parallel_printer.h"

#include <algorithm>
#include <utility>

#include "lib/record/batch_codec.h"

namespace shaderlog::cli {
namespace {

// A slice has about this much text or values. A worker leaves the rest of one that passes the second size.
constexpr size_t kSliceBytes = 1 * kMiB;
constexpr size_t kMaxSliceBytes = 2 * kMiB;
// The slices beyond one for each worker, which keep them busy while the caller writes.
constexpr size_t kSpareSlices = 2;

}  // namespace

ParallelPrinter::ParallelPrinter(Output& out, RecordFormatter& formatter, RecordStyle style)
    : out_(out), formatter_(formatter), style_(std::move(style)) {}

void ParallelPrinter::Print(uint64_t store, const Definitions& definitions, Records records) {
  const auto input = std::make_shared<const Input>(Input{store, definitions, std::move(records)});
  const Batch& batch = input->records.batch;
  for (Row row = 0; row < batch.size();) {
    if (slices_.size() >= workers_.size() + kSpareSlices) WriteOldest();
    const size_t row_bytes = std::max(line_bytes_, OutlinedBytes(batch) / batch.size());
    const auto end = static_cast<Row>(std::min<size_t>(row + 1 + kSliceBytes / row_bytes, batch.size()));
    Slice& slice = slices_.emplace_back(
        Slice{input, row, end, row, formatter_.layout(), std::exchange(spare_text_, {})});
    slice.task = std::make_unique<WorkerPool::Task<LineLayout>>(workers_, Priority::kLow, [this, &slice] {
      const std::unique_ptr<RecordFormatter> formatter = MakeFormatter(style_);
      formatter->set_layout(slice.layout);
      Format(slice, *formatter);
      return formatter->layout();
    });
    row = end;
  }
}

void ParallelPrinter::Flush() {
  while (has_unwritten()) WriteOldest();
}

// Replaces the slice's text with its next lines.
void ParallelPrinter::Format(Slice& slice, RecordFormatter& formatter) {
  const Input& input = *slice.input;
  const BatchSource source{input.store, input.records.run, input.definitions, input.records.batch};
  std::string text = std::move(slice.text);  // Neighbouring slices may share a cache line.
  text.clear();
  const auto go_on = [&] { return text.size() < kMaxSliceBytes; };
  slice.next = AppendRecords(text, formatter, source, input.records.positions, go_on,
                             {slice.next, slice.end, RowSteps::kBulk});
  slice.text = std::move(text);
}

void ParallelPrinter::WriteOldest() {
  Slice& slice = slices_.front();
  if (slice.layout == formatter_.layout()) {
    formatter_.set_layout(slice.task->Get());
  } else {
    slice.task.reset();
    slice.next = slice.begin;
    Format(slice, formatter_);
  }
  line_bytes_ = slice.text.size() / (slice.next - slice.begin);
  out_.Flush();
  out_.Write(slice.text);
  while (slice.next != slice.end) {
    Format(slice, formatter_);
    out_.Write(slice.text);
  }
  spare_text_ = std::move(slice.text);
  slices_.pop_front();
}

}  // namespace shaderlog::cli
