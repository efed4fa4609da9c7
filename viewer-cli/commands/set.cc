#include <algorithm>

#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/check_names.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

class SetCommand : public Subcommand {
 public:
  Syntax Declare() override {
    Syntax syntax{WithCaptureFilters(
        {Switch("--off", "Capture nothing", off_), Switch("--all", "Capture everything", all_)}, filter_)};
    Flag& run = *std::ranges::find(syntax.flags, "--run", &Flag::names);
    run = FilterFlag("run", runs_);
    run.help = "Which running runs to change; by default the latest";
    return syntax;
  }

  int Execute(const Endpoints& endpoints) override {
    endpoints.RequireLocal("set");
    if (int{off_} + int{all_} + int{!filter_.empty()} != 1)
      Fail<UsageError>("say what to capture with exactly one of: filters such as --thread 7, --all, --off");
    CheckCaptureFilter(WithNextFrame(filter_, 0));
    Filter::Parse(runs_);
    const FilterChange change{.mode = off_ ? FilterChange::Mode::kOff : FilterChange::Mode::kFilter,
                              .filter = filter_};
    Client client = ConnectOrLaunch(endpoints);
    const std::vector<Run> runs = client.Ask<Run>(FilterChangeRequest{runs_, change});
    for (const Run& run : runs) RunNotices().PrintLatestFilter(run);
    CheckNames(client, runs, filter_);
    return 0;
  }

 private:
  std::vector<FilterTerm> runs_;
  std::vector<FilterTerm> filter_;
  bool off_ = false;
  bool all_ = false;
};

}  // namespace

const SubcommandInfo kSetCommand{
    "set", "Change what a running program captures, from its next submit on",
    "shaderlog set --pixel 640,360\n"
    "shaderlog set --frame next\n"
    "shaderlog set --off\n"
    "shaderlog set --run all --all",
    Make<SetCommand>,
    "Changes what a running program captures, and returns once the program has taken the change. It "
    "applies to the latest run that is still running, unless --run says otherwise. Shaders test the "
    "filter before they log, so what it leaves out costs next to nothing."};

}  // namespace shaderlog::cli
