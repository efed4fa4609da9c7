#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "proto/messages.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/parallel_printer.h"
#include "viewer-cli/render/record_formatter.h"

namespace shaderlog::cli {

// Prints the replies to a query or a tail. It keeps each run's definitions for the records that follow. `out`
// must outlive it, and the caller must call Flush at the end.
//
// Once it has printed many records to anything but a terminal, it formats large batches on several threads.
// Their text is then written some batches later, or by the next call that prints or flushes anything else.
class RecordPrinter {
 public:
  RecordPrinter(Output& out, const RecordStyle& style);

  // Call this before printing. If the store differs from the last one, the printer forgets every run.
  void UseStore(uint64_t store);
  // Frees the definitions of the runs so far. No more of their records may follow.
  void ForgetRuns() { definitions_.clear(); }

  const Definitions& DefinitionsOf(RunId run) { return definitions_[run]; }

  // Prints Records, takes note of a Run or RunDefinitions, and ignores the rest.
  // It moves the contents out of Records.
  void Print(Reply& reply);
  void Print(Reply&& reply) { Print(reply); }
  // Prints rows, and calls `go_on` after each until it returns false. Returns how many rows it printed.
  Row PrintWhile(const Records& records, const std::function<bool()>& go_on);
  // Writes the text of all the records so far.
  void Flush();

  // Whether there are records whose text is neither written, nor in the output's buffer.
  bool is_formatting() const { return parallel_ && parallel_->has_unwritten(); }

 private:
  void PrintRecords(Records records);
  BatchSource SourceOf(const Records& records);
  void StartThreads();
  void AwaitThreads();

  Output& out_;
  const RecordStyle style_;
  std::unique_ptr<RecordFormatter> formatter_;
  uint64_t store_ = 0;
  std::map<RunId, Definitions> definitions_;
  uint64_t large_batches_ = 0;
  std::optional<ParallelPrinter> parallel_;
};

}  // namespace shaderlog::cli
