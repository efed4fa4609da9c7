// The form of `diff` that compares a run with an array.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "viewer-cli/common/subcommand.h"
#include "viewer-cli/reference/comparison.h"

namespace shaderlog::cli {

// Parses the value of --tolerance or --rtol. Throws a UsageError.
double ParseTolerance(std::string_view text);

class ReferenceDiff {
 public:
  // Appends --reference, --arg and --rtol, which write to this object.
  std::vector<Flag> WithFlags(std::vector<Flag> flags);

  // Returns whether the command line asks for this form. Throws a UsageError if it has parts of both forms,
  // or the whole of neither.
  bool IsChosen(bool has_second_run) const;
  // Compares the run that `filter` selects, prints the answer, and returns diff's exit status.
  int Execute(const Endpoints& endpoints, const std::vector<FilterTerm>& filter, Tolerance tolerance,
              bool json) const;

 private:
  std::optional<std::string> path_, argument_;
  std::optional<double> relative_tolerance_;
};

}  // namespace shaderlog::cli
