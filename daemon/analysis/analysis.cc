#include "daemon/analysis/analysis.h"

#include <algorithm>

#include "daemon/analysis/caveats.h"
#include "daemon/query/unknown_names.h"

namespace shaderlog::daemon {
namespace {

// This many fit in a message, even if all are of the largest kind.
constexpr size_t kResultsPerReply = 256;

// Visits a question, and runs its analysis over the selected runs.
class Analyzer {
 public:
  Analyzer(QueryContext& context, const Scope& scope)
      : context_(context), criteria_(scope.criteria), runs_(scope.runs), report_(context) {}

  void operator()(const StatsQuestion& question) {
    ForEachRun([&](RunScan& scan) {
      Summarize(scan, question.by, [&](SiteSummary summary) { report_.Add(std::move(summary)); });
      scan.ReportEviction();
    });
  }

  void operator()(FramesQuestion) {
    ForEachRun([&](RunScan& scan) {
      SummarizeFrames(scan, [&](FrameSummary summary) { report_.Add(summary); });
      scan.ReportEviction();
    });
  }

  void operator()(MissingQuestion) {
    const auto has_site = [&](const RunPointer& stored) {
      RunScan scan(context_, criteria_, stored);
      return !SelectedSites(scan).empty();
    };
    // Runs of other programs are passed over, unless that leaves none.
    const bool any_has_site = std::ranges::any_of(runs_, has_site);
    ForEachRun([&](RunScan& scan) {
      if (!any_has_site || !SelectedSites(scan).empty()) FindMissing(scan, report_);
    });
  }

  void operator()(const DiffQuestion& question) {
    RunScan a = Introduce(Find(question.runs[0]));
    RunScan b = Introduce(Find(question.runs[1]));
    if (question.compares_frames()) {
      CompareFrames(a, b, question.frames, question.tolerance, report_);
    } else {
      Compare(a, b, question.tolerance, report_);
    }
    report_.Flush();
  }

  void operator()(const PlotQuestion& question) {
    const std::vector<Expression> channels = ChannelsOf(question);
    const auto send = [&](auto results) {
      for (auto& result : results) {
        report_.Add(std::move(result));
        report_.Flush();  // A large map fills most of a message.
      }
    };
    ForEachRun([&](RunScan& scan) {
      if (question.over == Domain::kInvocation) {
        send(MakeHeatMaps(scan, question, channels));
      } else {
        send(MakeTimeSeries(scan, question, channels));
      }
      scan.ReportEviction();
    });
  }

 private:
  // Returns the question's expression, or else the first components of the vector that it names.
  std::vector<Expression> ChannelsOf(const PlotQuestion& question) const {
    if (question.value.empty()) return {};
    const Expression value = Expression::Parse(question.value);
    const std::optional<std::string> problem = FindMeaningless(value, context_.store(), runs_);
    if (!problem) return {value};
    std::vector<Expression> channels;
    while (value.steps.size() == 1 && channels.size() < question.max_channels) {
      Expression component = value;
      component.steps[0].token += fmt::format("[{}]", channels.size());
      if (FindMeaningless(component, context_.store(), runs_)) break;
      channels.push_back(std::move(component));
    }
    if (channels.size() < 2) Fail<UsageError>("--arg: {}", *problem);
    return channels;
  }

  const RunPointer& Find(RunId id) const {
    const auto found = std::ranges::find(runs_, id, [](const RunPointer& stored) { return stored->run.id; });
    if (found == runs_.end()) Fail("the filter leaves out run {}", static_cast<uint64_t>(id));
    return *found;
  }

  RunScan Introduce(const RunPointer& stored) const {
    RunScan scan(context_, criteria_, stored);
    context_.Introduce(scan.run(), scan.definitions());
    return scan;
  }

  void ForEachRun(const std::function<void(RunScan&)>& analyse) {
    for (const RunPointer& stored : runs_) {
      context_.ForgetNotices();
      RunScan scan = Introduce(stored);
      analyse(scan);
      report_.Flush();
    }
  }

  QueryContext& context_;
  const Criteria& criteria_;
  std::span<const RunPointer> runs_;
  Report report_;
};

}  // namespace

void Report::Add(AnalysisResult result) {
  results_.push_back(std::move(result));
  if (results_.size() == kResultsPerReply) Flush();
}

void Report::Flush() {
  if (results_.empty()) return;
  context_.Send(AnalysisResults{std::move(results_)});
  results_.clear();
}

void AnswerQuestion(QueryContext& context, const Question& question) {
  const Scope scope(context.store(), question.filter, DefaultRuns::kLatest);
  CheckFilter(context, scope);
  std::visit(Analyzer(context, scope), question.body);
}

}  // namespace shaderlog::daemon
