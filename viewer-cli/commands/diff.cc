#include <unistd.h>

#include "lib/base/units.h"
#include "lib/client/analysis_stream.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/diff_reference.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/debugger/source_diff.h"
#include "viewer-cli/outputs/output_diff.h"
#include "viewer-cli/render/diff_report.h"

namespace shaderlog::cli {
namespace {

// The exit statuses of diff(1).
constexpr int kSame = 0, kDifferent = 1, kTrouble = 2;

// The run before the last. Printed commands use it for a run that has no id yet.
constexpr std::string_view kPreviousRun = "previous";

class DiffCommand : public Subcommand {
 public:
  Syntax Declare() override {
    std::vector<Flag> flags =
        WithFilters({RunOperand("RUN_A", runs_[0], frames_[0]),
                     RunOperand("[RUN_B]", runs_[1], frames_[1]),
                     {"--tolerance", "X", "Floats that are at most this far apart are the same",
                      [this](const std::string& value) { tolerance_.absolute = ParseTolerance(value); }},
                     {"--ulps", "N", "So are floats that are at most this many representable values apart",
                      [this](const std::string& value) { tolerance_.ulps = ParseNumber(value); }},
                     ListingFormatFlag(json_)},
                    filter_);
    std::erase_if(flags, [](const Flag& flag) { return flag.names == "--run"; });
    return {reference_.WithFlags(flags)};
  }

  int Execute(const Endpoints& endpoints) override {
    try {
      Filter::Parse(filter_);
      for (std::string& run : runs_) {
        if (run == kPreviousRun) run = FindPreviousRun(endpoints);
      }
      if (reference_.IsChosen(!runs_[1].empty())) {
        filter_.push_back({"run", runs_[0]});
        if (!frames_[0].empty()) {
          if (std::ranges::count(filter_, "frame", &FilterTerm::name) != 0)
            Fail<UsageError>("give the frame after the @ or with --frame, but not both");
          filter_.push_back({"frame", frames_[0]});
        }
        return reference_.Execute(endpoints, filter_, tolerance_, json_);
      }
      if (frames_[0].empty() != frames_[1].empty())
        Fail<UsageError>("give a frame for both runs or for neither, as in 'shaderlog diff 1@10 1@11'");
      Client client = ConnectOrLaunch(endpoints);
      return Compare(client);
    } catch (const std::exception& error) {
      PrintNotice(error.what());
      return kTrouble;
    }
  }

 private:
  static std::string NumberOrLast(const std::string& text) {
    return text == "last" ? text : std::to_string(ParseNumber(text));
  }

  static std::string FindPreviousRun(const Endpoints& endpoints) {
    const std::vector<Run> runs = ConnectOrLaunch(endpoints).Ask<Run>(ListRequest{ListRequest::kRuns});
    if (runs.size() < 2) Fail("there is no run before the last");
    return std::to_string(static_cast<uint64_t>(runs[runs.size() - 2].id));
  }

  static Flag RunOperand(std::string name, std::string& run, std::string& frame) {
    return {std::move(name), "RUN[@FRAME]",
            "A run, or one frame of it; each is a number or last, and a run may be previous",
            [&run, &frame](const std::string& value) {
              const size_t at = value.find('@');
              run = value.substr(0, at);
              if (run != kPreviousRun) run = NumberOrLast(run);
              if (at != std::string::npos) frame = NumberOrLast(value.substr(at + 1));
            }};
  }

  int Compare(Client& client) {
    DiffReport report;
    for (const size_t i : {0, 1}) {
      const std::vector<Run> found = client.Ask<Run>(ListRequest{ListRequest::kRuns, {{"run", runs_[i]}}});
      if (found.empty()) Fail("there is no run to compare; 'shaderlog run -- PROGRAM' makes one");
      report.runs[i] = found.front().id;
      filter_.push_back(FilterForRuns(found).front());
    }

    // Different modules have different steps, which say nothing if their variables agree.
    if (frames_[0].empty()) report.in_source = CompareInSource(client, report.runs, filter_, tolerance_);
    std::vector<FilterTerm> of_records = filter_;
    if (report.in_source && !report.in_source->first) of_records.push_back({"level", "debug"});

    client::AnalysisStream results(client, {of_records, DiffQuestion{report.runs, tolerance_, frames_}});
    while (std::optional<AnalysisResult> result = results.Next()) {
      if (auto* divergence = std::get_if<Divergence>(&*result)) report.first = std::move(*divergence);
      if (const auto* totals = std::get_if<Comparison>(&*result)) report.totals = *totals;
      if (const auto* frame = std::get_if<FrameSummary>(&*result)) report.frames.push_back(*frame);
      // Two frames of one run share that run's caveats.
      const auto* caveat = std::get_if<Caveat>(&*result);
      if (caveat && std::ranges::count(report.caveats, caveat->text) == 0)
        report.caveats.push_back(caveat->text);
    }
    report.definitions = {&results.previous().definitions, &results.latest().definitions};
    CompareOutputs(client, filter_, tolerance_, report);
    Print(report);
    if (report.outputs) {
      for (const std::string& omitted : report.outputs->not_compared) PrintNotice("not compared: " + omitted);
    }
    for (const Run& run : std::span(results.runs()).first(report.runs[0] == report.runs[1] ? 1 : 2)) {
      const std::string capture = DescribeCapture(run);
      if (!capture.empty())
        PrintNotice(fmt::format("run {}: captured {}", static_cast<uint64_t>(run.id), capture));
    }
    for (const std::string& caveat : report.caveats) PrintNotice("unsure: " + caveat);
    return !report.caveats.empty() ? kTrouble : report.differs() ? kDifferent : kSame;
  }

  void Print(const DiffReport& report) const {
    try {
      Output out(STDOUT_FILENO);
      if (json_) {
        out.text() = report.AsJson().text + '\n';
      } else {
        report.Print(out);
      }
      out.Flush();
    } catch (const OutputClosed&) {
      // The exit status still has the answer.
    }
  }

  std::array<std::string, 2> runs_, frames_;
  std::vector<FilterTerm> filter_;
  Tolerance tolerance_;
  ReferenceDiff reference_;
  bool json_ = false;
};

}  // namespace

const SubcommandInfo kDiffCommand{
    "diff",
    "Find where two runs or frames differ; exit 0 if nowhere, 1 if so, 2 if unsure",
    "shaderlog diff 1 2\n"
    "shaderlog diff last@100 last@101\n"
    "shaderlog diff last --reference expected.npy --arg sum --rtol 1e-5\n"
    "shaderlog diff 4 last --ulps 2 --dispatch 10..",
    Make<DiffCommand>,
    "Compares two runs or two frames, and shows the first record that differs. Records pair up by "
    "dispatch, invocation and program order, so scheduling doesn't matter. With --reference, it compares "
    "one argument of a run with a NumPy array. For two traced runs, it also names the first source line and "
    "variable at which they part. For two runs with --outputs, it names the first dispatch and buffer that "
    "differ.\n"
    "The exit status is 0 if they are the same and 1 if they differ. It is 2 on an error, or if missing "
    "records make the answer unsure.",
    Paging::kOn};

}  // namespace shaderlog::cli
