#pragma once

#include <functional>
#include <map>
#include <memory>

#include "proto/messages.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/record_form.h"

namespace shaderlog::cli {

// Turns the replies to a query or a tail into lines. `out` must outlive it, and is the caller's to flush
// last.
class RecordPrinter {
 public:
  RecordPrinter(Output& out, const RecordStyle& style);

  // Must come first. A change of store forgets every run.
  void UseStore(uint64_t store);
  // Frees what was kept for the runs so far, of which no more records will come.
  void ForgetRuns() { definitions_.clear(); }

  // Prints Records, takes note of a Run or RunDefinitions, and ignores the rest.
  void Print(const Reply& reply);
  // Prints rows for as long as `go_on`, which is asked after each, allows. Returns how many it printed.
  Row PrintWhile(const Records& records, const std::function<bool()>& go_on);

 private:
  Output& out_;
  std::unique_ptr<RecordForm> form_;
  uint64_t store_ = 0;
  std::map<RunId, Definitions> definitions_;
};

}  // namespace shaderlog::cli
