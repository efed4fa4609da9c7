// Answers the questions of lib/record/analysis.h.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "daemon/query/run_scan.h"
#include "lib/base/units.h"
#include "lib/record/analysis.h"

namespace shaderlog::daemon {

// Sends each selected run and its definitions, and then the results for that run. For a diff, both runs come
// ahead of the results.
void AnswerQuestion(QueryContext& context, const Question& question);

// Collects results, and sends them some hundreds at a time. Results that aren't flushed are dropped.
class Report {
 public:
  explicit Report(QueryContext& context) : context_(context) {}

  void Add(AnalysisResult result);
  void Flush();

 private:
  QueryContext& context_;
  std::vector<AnalysisResult> results_;
};

// The analyses follow, each in a file of its own.

// Passes a summary of each group and site to `take`, in order. Groups that don't fit in `budget` bytes wait
// for another pass over their blocks.
void Summarize(RunScan& scan, Grouping by, const std::function<void(SiteSummary)>& take,
               size_t budget = 96 * kMiB);
// Passes a summary of each frame that has a match to `take`, in order.
void SummarizeFrames(RunScan& scan, const std::function<void(FrameSummary)>& take);
// Reports the invocations that have no matching record.
void FindMissing(RunScan& scan, Report& report);
// Reports where two runs first differ, and how much they differ. The scans have the same context and
// criteria.
void Compare(RunScan& a, RunScan& b, Tolerance tolerance, Report& report);
// Reports the two frames, and then compares them in the same way. Each is a number or "last".
void CompareFrames(RunScan& a, RunScan& b, const std::array<std::string, 2>& frames, Tolerance tolerance,
                   Report& report);
// These two give a result for each channel, or one that counts records if there are no channels. They give
// none if no record has the value. `budget` is the memory for working out which fragments show.
//
// A map shows the last dispatch that has a match, or all the draws of its frame.
std::vector<HeatMap> MakeHeatMaps(RunScan& scan, const PlotQuestion& question,
                                  std::span<const Expression> channels, size_t budget = 96 * kMiB);
std::vector<TimeSeries> MakeTimeSeries(RunScan& scan, const PlotQuestion& question,
                                       std::span<const Expression> channels, size_t budget = 96 * kMiB);

}  // namespace shaderlog::daemon
