#include <unistd.h>

#include <charconv>
#include <cmath>

#include "lib/base/units.h"
#include "viewer-cli/client/consultation.h"
#include "viewer-cli/client/daemon_launch.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/flags.h"
#include "viewer-cli/render/verdict.h"

namespace shaderlog::cli {
namespace {

// As diff(1) has them.
constexpr int kSame = 0, kDifferent = 1, kTrouble = 2;

double ParseTolerance(std::string_view text) {
  double tolerance = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), tolerance);
  if (error != std::errc() || end != text.end() || !std::isfinite(tolerance) || tolerance < 0) {
    Fail<UsageError>("'{}' isn't a number of 0 or more, such as 1e-6", text);
  }
  return tolerance;
}

class DiffCommand : public Subcommand {
 public:
  Syntax Declare() override {
    std::vector<Flag> flags =
        WithFilters({RunOperand("RUN_A", runs_[0]),
                     RunOperand("RUN_B", runs_[1]),
                     {"--tolerance", "X", "Floats that are at most this far apart are the same",
                      [this](const std::string& value) { tolerance_.absolute = ParseTolerance(value); }},
                     {"--ulps", "N", "So are floats that are at most this many representable values apart",
                      [this](const std::string& value) { tolerance_.ulps = ParseNumber(value); }},
                     ListingFormatFlag(json_)},
                    filter_);
    std::erase_if(flags, [](const Flag& flag) { return flag.names == "--run"; });
    return {flags};
  }

  int Execute(const Places& places) override {
    try {
      Filter::Parse(filter_);
      Client client = ConnectOrLaunch(places);
      return Compare(client);
    } catch (const std::exception& error) {
      PrintNotice(error.what());
      return kTrouble;
    }
  }

 private:
  static Flag RunOperand(std::string name, std::string& run) {
    return {std::move(name), "RUN", "A run's id, or last", [&run](const std::string& value) {
              run = value == "last" ? value : std::to_string(ParseNumber(value));
            }};
  }

  int Compare(Client& client) {
    Verdict verdict;
    for (const size_t i : {0, 1}) {
      const std::vector<Run> found = client.Ask<Run>(ListRequest{ListRequest::kRuns, {{"run", runs_[i]}}});
      if (found.empty()) Fail("there is no run to compare; 'shaderlog run -- PROGRAM' makes one");
      verdict.runs[i] = found.front().id;
      filter_.push_back(FilterForRuns(found).front());
    }

    AnalysisStream consultation(client, {filter_, DiffQuestion{verdict.runs, tolerance_}});
    while (std::optional<AnalysisResult> finding = consultation.Next()) {
      if (auto* divergence = std::get_if<Divergence>(&*finding)) verdict.first = std::move(*divergence);
      if (const auto* totals = std::get_if<Comparison>(&*finding)) verdict.totals = *totals;
      if (const auto* doubt = std::get_if<Caveat>(&*finding)) verdict.doubts.push_back(doubt->text);
    }
    verdict.definitions = {&consultation.previous().definitions, &consultation.latest().definitions};
    Print(verdict);
    for (const Run& run : consultation.runs()) {
      const std::string capture = DescribeCapture(run);
      if (!capture.empty())
        PrintNotice(fmt::format("run {}: captured {}", static_cast<uint64_t>(run.id), capture));
    }
    for (const std::string& doubt : verdict.doubts) PrintNotice("unsure: " + doubt);
    return !verdict.doubts.empty() ? kTrouble : verdict.first ? kDifferent : kSame;
  }

  void Print(const Verdict& verdict) const {
    try {
      Output out(STDOUT_FILENO);
      if (json_) {
        out.text() = verdict.AsJson().text + '\n';
      } else {
        verdict.Print(out);
      }
      out.Flush();
    } catch (const OutputClosed&) {
      // The exit status still has the answer.
    }
  }

  std::array<std::string, 2> runs_;
  std::vector<FilterTerm> filter_;
  Tolerance tolerance_;
  bool json_ = false;
};

}  // namespace

const SubcommandInfo kDiffCommand{"diff",
                                  "Find where two runs part ways; exit 0 if nowhere, 1 if so, 2 if unsure",
                                  "shaderlog diff 1 2\n"
                                  "shaderlog diff 4 last --ulps 2 --dispatch 10..",
                                  Make<DiffCommand>};

}  // namespace shaderlog::cli
