// Which of a run's caveats bear on an answer.
#pragma once

#include <span>
#include <vector>

#include "lib/record/run.h"

namespace shaderlog::cli {

// What an answer is about. By default, that is everything.
struct Interest {
  static Interest InRecords(std::span<const FilterTerm> filter);
  // For an answer that lists frames or dispatches. Only a filter on records makes it depend on their kind.
  static Interest InCommands(std::span<const FilterTerm> filter);
  static Interest InTraces(std::span<const FilterTerm> filter);

  // False for a notice about what a trace or a check left out, if the answer can have no such records.
  bool Includes(const Notice& notice) const;
  // False if the period captured all that the answer's own filter selects in it.
  bool MayLackRecordsOf(const CapturePeriod& period) const;

  std::vector<FilterTerm> filter;
  bool in_traces = true;
  bool in_findings = true;
};

}  // namespace shaderlog::cli
