#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/record/analysis.h"
#include "viewer-cli/client/traces.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

// Prints traces, with up to kMaxColumns invocations of a command side by side. The text depends on nothing
// but the shader and what it did. The arguments must outlive it.
class TraceTable {
 public:
  static constexpr size_t kMaxColumns = 8;

  TraceTable(Output& out, const Definitions& definitions);

  // Steps come by invocation, and then in program order.
  void Add(const TracedStep& step);
  // Prints what is held back.
  void Flush();

 private:
  struct Cell {
    const Site* site = nullptr;
    std::string value;
  };
  // An invocation, as it is played back.
  struct Column {
    Invocation invocation;
    std::vector<Cell> cells;
    size_t next = 0;
    std::vector<SiteId> stack;  // The last step of each function that it is in, and then the next step.
    size_t width = 0;
  };
  struct Widths {
    size_t place = 0, instruction = 0, type = 0;
  };

  void LookAhead(Column& column) const;
  void PrintHeading();
  void PrintRow(const std::vector<SiteId>& stack);
  std::string Lead(const Site& site, std::string_view instruction, std::string_view type) const;
  void PrintLine(std::string_view line);

  Output& out_;
  const Definitions& definitions_;
  std::vector<SiteId> function_of_;    // By site, from 0: the first site of its function.
  std::map<ShaderId, Widths> widths_;  // From all its sites, so that one difference doesn't move every line.
  std::vector<Column> columns_;
  SourceLine shown_line_;
  bool is_first_table_ = true;
};

}  // namespace shaderlog::cli
