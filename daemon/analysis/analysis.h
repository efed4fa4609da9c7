// Answers the questions of lib/record/analysis.h. Each run is introduced ahead of its findings.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "daemon/query/run_scan.h"
#include "lib/base/units.h"
#include "lib/record/analysis.h"

namespace shaderlog::daemon {

// Sends findings some hundreds at a time. What isn't flushed is dropped.
class Report {
 public:
  explicit Report(Viewer& viewer) : viewer_(viewer) {}

  void Add(AnalysisResult finding);
  void Flush();

 private:
  Viewer& viewer_;
  std::vector<AnalysisResult> findings_;
};

void AnswerQuestion(const QueryContext& inquiry, std::span<const RunPointer> runs, const Question& question);

// Groups that don't fit in `budget` bytes wait for another pass over their blocks.
void Summarize(RunScan& scan, Grouping by, const std::function<void(SiteSummary)>& take,
               size_t budget = 96 * kMiB);
void FindMissing(const QueryContext& inquiry, RunScan& scan, Report& report);
void Compare(const QueryContext& inquiry, RunScan& a, RunScan& b, Tolerance tolerance, Report& report);
std::optional<HeatMap> MakeHeatMap(RunScan& scan, const PlotQuestion& question,
                                   const std::optional<Expression>& value);

}  // namespace shaderlog::daemon
