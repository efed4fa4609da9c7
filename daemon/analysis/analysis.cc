#include "daemon/analysis/analysis.h"

#include <algorithm>

#include "daemon/analysis/doubts.h"

namespace shaderlog::daemon {
namespace {

// Even the largest findings then fit in a message.
constexpr size_t kFindingsPerReply = 256;

class Analyst {
 public:
  Analyst(const QueryContext& inquiry, std::span<const RunPointer> runs)
      : context_(inquiry), runs_(runs), report_(inquiry.viewer) {}

  void operator()(const StatsQuestion& question) {
    ForEachRun([&](RunScan& scan) {
      Summarize(scan, question.by, [&](SiteSummary summary) { report_.Add(std::move(summary)); });
      scan.ReportEviction();
    });
  }

  void operator()(MissingQuestion) {
    const auto has_site = [&](const RunPointer& stored) {
      RunScan scan(context_, stored);
      return !SelectedSites(scan).empty();
    };
    // Runs of other programs are passed over, unless that leaves none.
    const bool any_has_site = std::ranges::any_of(runs_, has_site);
    ForEachRun([&](RunScan& scan) {
      if (!any_has_site || !SelectedSites(scan).empty()) FindMissing(context_, scan, report_);
    });
  }

  void operator()(const DiffQuestion& question) {
    RunScan a = Introduce(Find(question.runs[0]));
    RunScan b = Introduce(Find(question.runs[1]));
    Compare(context_, a, b, question.tolerance, report_);
    report_.Flush();
  }

  void operator()(const PlotQuestion& question) {
    std::optional<Expression> value;
    if (!question.value.empty()) {
      value = Expression::Parse(question.value);
      if (const auto problem = FindMeaningless(*value, context_.store, runs_)) {
        Fail<UsageError>("--arg: {}", *problem);
      }
    }
    ForEachRun([&](RunScan& scan) {
      if (std::optional<HeatMap> map = MakeHeatMap(scan, question, value)) report_.Add(std::move(*map));
      scan.ReportEviction();
    });
  }

 private:
  const RunPointer& Find(RunId id) const {
    const auto found = std::ranges::find(runs_, id, [](const RunPointer& stored) { return stored->run.id; });
    if (found == runs_.end()) Fail("the filter leaves out run {}", static_cast<uint64_t>(id));
    return *found;
  }

  RunScan Introduce(const RunPointer& stored) const {
    RunScan scan(context_, stored);
    context_.viewer.Introduce(scan.run(), scan.definitions());
    return scan;
  }

  void ForEachRun(const std::function<void(RunScan&)>& analyse) {
    for (const RunPointer& stored : runs_) {
      context_.viewer.ForgetNotices();
      RunScan scan = Introduce(stored);
      analyse(scan);
      report_.Flush();
    }
  }

  const QueryContext& context_;
  std::span<const RunPointer> runs_;
  Report report_;
};

}  // namespace

void Report::Add(AnalysisResult finding) {
  findings_.push_back(std::move(finding));
  if (findings_.size() == kFindingsPerReply) Flush();
}

void Report::Flush() {
  if (!findings_.empty()) viewer_.SendResults(std::exchange(findings_, {}));
}

void AnswerQuestion(const QueryContext& inquiry, std::span<const RunPointer> runs, const Question& question) {
  std::visit(Analyst(inquiry, runs), question.body);
}

}  // namespace shaderlog::daemon
