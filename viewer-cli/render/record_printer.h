#pragma once

#include <functional>
#include <map>
#include <memory>

#include "proto/messages.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/record_formatter.h"

namespace shaderlog::cli {

// Prints the replies to a query or a tail. It keeps each run's definitions for the records that follow. `out`
// must outlive it, and the caller must flush `out` at the end.
class RecordPrinter {
 public:
  RecordPrinter(Output& out, const RecordStyle& style);

  // Call this before printing. If the store differs from the last one, the printer forgets every run.
  void UseStore(uint64_t store);
  // Frees the definitions of the runs so far. No more of their records may follow.
  void ForgetRuns() { definitions_.clear(); }

  const Definitions& DefinitionsOf(RunId run) { return definitions_[run]; }

  // Prints Records, takes note of a Run or RunDefinitions, and ignores the rest.
  void Print(const Reply& reply);
  // Prints rows, and calls `go_on` after each until it returns false. Returns how many rows it printed.
  Row PrintWhile(const Records& records, const std::function<bool()>& go_on);

 private:
  Output& out_;
  std::unique_ptr<RecordFormatter> formatter_;
  uint64_t store_ = 0;
  std::map<RunId, Definitions> definitions_;
};

}  // namespace shaderlog::cli
