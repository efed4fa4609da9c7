// Formats the outcome of `shaderlog diff`.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lib/record/analysis.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

// What the traces of two runs say, in the terms of their source.
struct SourceComparison {
  struct Difference {
    Invocation invocation;
    SourceLine source;
    std::string code;
    std::string name;                   // Empty for a condition.
    std::array<std::string, 2> values;  // Empty where the run doesn't assign it.
  };

  uint64_t values = 0;  // How many were compared.
  std::optional<Difference> first;
};

// What the outputs of two runs say, ready to be shown.
struct OutputComparison {
  std::optional<RawJson> first;                 // The first pair that differs...
  std::string heading;                          // ...what it is...
  std::vector<std::vector<std::string>> table;  // ...and its fields: a name, one run's, a mark, the other's.
  std::string text;                             // The lines that follow.
  std::vector<std::string> not_compared;
  RawJson json;
};

// All the results of one diff. The definitions must outlive it.
struct DiffReport {
  std::array<RunId, 2> runs{};
  std::array<const Definitions*, 2> definitions{};
  std::vector<FrameSummary> frames;  // One of each run, or none if whole runs were compared.
  std::optional<Divergence> first;
  Comparison totals;
  std::optional<SourceComparison> in_source;
  std::optional<OutputComparison> outputs;
  std::vector<std::string> caveats;

  bool differs() const { return first || (in_source && in_source->first) || (outputs && outputs->first); }
  RawJson AsJson() const;
  // Prints everything except the caveats, which belong on stderr.
  void Print(Output& out) const;

 private:
  void PrintRecords(Output& out) const;
};

}  // namespace shaderlog::cli
