#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

class DeleteCommand : public Subcommand {
 public:
  Syntax Declare() override { return {{FilterFlag("run", filter_)}}; }

  int Execute(const Endpoints& endpoints) override {
    endpoints.RequireLocal("delete");
    if (!Filter::Parse(filter_).NamesRuns()) {
      Fail<UsageError>("--run must say which runs to delete, as in '--run 3' or '--run all'");
    }
    const std::vector<Run> runs = ConnectOrLaunch(endpoints).Ask<Run>(DeleteRequest{filter_});
    uint64_t records = 0;
    for (const Run& run : runs) records += run.records - run.evicted;
    PrintNotice(fmt::format("deleted {} with {}", Counted(runs.size(), "run"), Counted(records, "record")));
    return 0;
  }

 private:
  std::vector<FilterTerm> filter_;
};

}  // namespace

const SubcommandInfo kDeleteCommand{
    "delete", "Remove runs from the store",
    "shaderlog delete --run 3\n"
    "shaderlog delete --run ..20",
    Make<DeleteCommand>,
    "Removes the runs that --run names, which may be a list, a range, last or all. It refuses a run that "
    "is still running, or that has yet to reach its server."};

}  // namespace shaderlog::cli
