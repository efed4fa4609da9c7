#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/client/traces.h"
#include "lib/record/analysis.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/trace_fragments.h"

namespace shaderlog::cli {

// Prints traces, with up to kMaxColumns invocations of a command side by side. Where a draw has several
// fragments at one pixel, each has a table of its own. The text depends only on the shader and what it did.
// The constructor's arguments must outlive it.
class TraceTable {
 public:
  static constexpr size_t kMaxColumns = 8;

  TraceTable(Output& out, const Definitions& definitions);

  // Steps must come ordered by invocation, and then in program order.
  void Add(const client::TracedStep& step);
  // Prints the buffered invocations. Call it after the last step.
  void Flush();

 private:
  // The steps of one invocation, and how far they have been printed.
  struct Column {
    Invocation invocation;
    std::vector<TraceCell> cells;
    std::string fragment;  // Which of its pixel's fragments it is, if there are several.
    size_t next = 0;
    std::vector<SiteId> stack;  // The last step of each function that it is in, and then the next step.
    size_t width = 0;
  };
  struct Widths {
    size_t place = 0, instruction = 0, type = 0;
  };

  void EndInvocation();
  void AddColumn(std::vector<TraceCell> cells, std::string fragment);
  void PrintTable();
  void LookAhead(Column& column) const;
  void PrintHeading();
  void PrintRow(const std::vector<SiteId>& stack);
  std::string Lead(const Site& site, std::string_view instruction, std::string_view type) const;
  void PrintLine(std::string_view line);

  Output& out_;
  const Definitions& definitions_;
  const TracedCode code_;
  // Widths come from all of a shader's sites, so that two traces of it line up wherever they agree.
  std::map<ShaderId, Widths> widths_;
  std::vector<Column> columns_;
  // The latest invocation, and its steps so far.
  Invocation invocation_;
  std::vector<TraceCell> cells_;
  SourceLine shown_line_;
  bool is_first_table_ = true;
};

}  // namespace shaderlog::cli
