#include <algorithm>

#include "lib/expression/logpoint.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/stored_shaders.h"
#include "viewer-cli/common/check_names.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

// Returns false if the run's probes hold nowhere.
bool PrintOutcome(const Run& run) {
  RunNotices().PrintLatestFilter(run);
  const std::optional<ProbeChange>& change = run.filter_changes.back().probes;
  return !change || change->problem.empty();
}

class SetCommand : public Subcommand {
 public:
  Syntax Declare() override {
    Syntax syntax{WithCaptureFilters(
        {Switch("--off", "Capture nothing", off_),
         Switch("--all", "Capture everything", all_),
         {"--print", "'PLACE [VALUE, ...] [if CONDITION]'", "Add a logpoint",
          [this](const std::string& value) { AddLogpoint(probes_.probes.logpoints, value); }, "Options",
          /*is_list=*/false},
         Switch("--trace", "Add a trace of the filtered invocations (default: each shader's first)",
                probes_.probes.trace),
         {"--check", "bounds,nan,races,uninit,integers,uniformity,loops,overflow|all", "Add these checks",
          [this](const std::string& value) { AddChecks(value); }},
         Switch("--clear", "Take away every logpoint, trace and check", probes_.clears),
         Switch("--recreate-swapchain",
                "Make a program that records its commands once do so again, as after a resize",
                probes_.recreates_swapchain)},
        filter_)};
    Flag& run = *std::ranges::find(syntax.flags, "--run", &Flag::names);
    run = FilterFlag("run", runs_);
    run.help = "Which running runs to change; by default the latest";
    return syntax;
  }

  int Execute(const Endpoints& endpoints) override {
    endpoints.RequireLocal("set");
    const int filters = int{off_} + int{all_} + int{!filter_.empty()};
    const bool changes_probes = probes_.clears || probes_.probes != Probes();
    if (filters > 1 || (filters == 0 && !changes_probes)) {
      Fail<UsageError>("say what to capture with exactly one of: filters such as --thread 7, --all, --off{}",
                       filters == 0 ? "; or give --print, --trace, --check or --clear" : "");
    }
    if (probes_.recreates_swapchain && !changes_probes)
      Fail<UsageError>("--recreate-swapchain needs --print, --trace, --check or --clear");
    probes_.keeps_filter = filters == 0;
    CheckCaptureFilter(WithNextFrame(filter_, 0));
    Filter::Parse(runs_);
    const FilterChange change{.mode = off_ ? FilterChange::Mode::kOff : FilterChange::Mode::kFilter,
                              .filter = filter_,
                              .probes = changes_probes ? std::optional(probes_) : std::nullopt};
    Client client = ConnectOrLaunch(endpoints);
    const std::vector<Run> runs = client.Ask<Run>(FilterChangeRequest{runs_, change});
    bool holds = true;
    for (const Run& run : runs) holds &= PrintOutcome(run);
    CheckNames(client, runs, filter_);
    PrintLogpointMisses(client, runs, probes_.probes.logpoints);
    return holds ? 0 : 1;
  }

 private:
  // Here "all" leaves out hazards, which only a launch can have.
  void AddChecks(std::string_view list) {
    for (const std::string_view name : Split(list, ',')) {
      Checks checks;
      checks.Add(name);
      if (Lowercase(Trim(name)) == "all") checks.Remove(Check::kHazards);
      probes_.probes.checks.Add(checks);
    }
  }

  std::vector<FilterTerm> runs_;
  std::vector<FilterTerm> filter_;
  ProbeChange probes_;
  bool off_ = false;
  bool all_ = false;
};

}  // namespace

const SubcommandInfo kSetCommand{
    "set", "Change what a running program captures, prints, traces or checks",
    "shaderlog set --pixel 640,360\n"
    "shaderlog set --frame next\n"
    "shaderlog set --print 'blur.comp:14 weight if isnan(weight)'\n"
    "shaderlog set --check bounds,nan\n"
    "shaderlog set --clear\n"
    "shaderlog set --off\n"
    "shaderlog set --run all --all",
    Make<SetCommand>,
    "Changes what a running program captures, and returns once the program has taken the change. It "
    "applies to the latest run that is still running, unless --run says otherwise. Shaders test the "
    "filter before they log, so what it leaves out costs next to nothing.\n"
    "--print, --trace and --check add to the probes that are set, and keep the filter unless one is given. "
    "The program's pipelines are compiled again in the background. The command then names the first frame "
    "that has the probes, or says why none does and exits with 1."};

}  // namespace shaderlog::cli
