// What `run` says about the checks once the program has ended.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/client/client.h"
#include "lib/filter/suppressions.h"
#include "viewer-cli/render/check_coverage.h"

namespace shaderlog::cli {

// The files of `run --suppress`.
class SuppressionFiles {
 public:
  // Throws a UsageError that names the file and the line at fault.
  void Add(const std::string& path);

  bool empty() const { return paths_.empty(); }
  std::string Text() const { return SuppressionsText(entries_); }
  // Says how many findings were dropped, and names each entry that matched none.
  void PrintOutcome(std::span<const Run> runs) const;

 private:
  std::vector<std::string> paths_;
  std::vector<Suppression> entries_;
  std::vector<std::string> places_;  // "known.supp:3", for each entry.
};

// The findings of a launch's runs.
class Triage {
 public:
  Triage(client::Client& client, std::span<const Run> runs);

  // Returns how many sites have findings at level warn or above.
  size_t faults() const { return faults_; }
  bool is_checked() const { return is_checked_; }
  const CheckCoverage& coverage() const { return coverage_; }

  // Prints a line for each site, the most severe first.
  void PrintSites() const;
  // For a launch with no faults, says so.
  std::string DescribeClean() const { return coverage_.DescribeClean("", !lines_.empty()); }

 private:
  std::vector<std::pair<Level, std::string>> lines_;
  size_t faults_ = 0;
  bool is_checked_ = false;
  CheckCoverage coverage_;
  std::string runs_flag_;  // Chooses the runs that have findings.
};

}  // namespace shaderlog::cli
