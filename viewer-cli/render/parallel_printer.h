#pragma once

#include <deque>
#include <memory>
#include <string>

#include "lib/threads/worker_pool.h"
#include "proto/messages.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/record_formatter.h"

namespace shaderlog::cli {

// Formats batches on several threads, and writes the text that `formatter` alone would, in the same order.
//
// A line depends on the lines before it only through the layout, which seldom changes. Each slice of a batch
// therefore starts with the layout of the moment. If that is out of date when the slice's turn comes, the
// caller's thread formats the slice again.
//
// Only the caller's thread writes. Text that is never flushed is dropped. Not thread-safe.
class ParallelPrinter {
 public:
  // `formatter` must have the style, and the caller may use it only after a Flush. It and `out` must outlive
  // the printer. Throws a std::system_error if it can't start its threads.
  ParallelPrinter(Output& out, RecordFormatter& formatter, RecordStyle style);

  // Starts on the records. It writes earlier ones as needed to bound its memory.
  void Print(uint64_t store, const Definitions& definitions, Records records);
  // Writes all that it has been given.
  void Flush();
  bool has_unwritten() const { return !slices_.empty(); }

 private:
  struct Input {
    uint64_t store;
    Definitions definitions;
    Records records;
  };

  // Consecutive rows of one batch. The task sets `next` and `text`.
  struct Slice {
    std::shared_ptr<const Input> input;
    Row begin = 0, end = 0;
    Row next = 0;       // The row after those in `text`.
    LineLayout layout;  // The one that it started with.
    std::string text;
    // It returns the layout after `text`. It must be destroyed first.
    std::unique_ptr<WorkerPool::Task<LineLayout>> task;
  };

  static void Format(Slice& slice, RecordFormatter& formatter);
  void WriteOldest();

  Output& out_;
  RecordFormatter& formatter_;
  const RecordStyle style_;
  size_t line_bytes_ = 256;  // The average in the latest slice.
  std::string spare_text_;   // Keeps its capacity.
  WorkerPool workers_;
  std::deque<Slice> slices_;
};

}  // namespace shaderlog::cli
