#include <unistd.h>

#include "viewer-cli/client/captures.h"
#include "viewer-cli/client/daemon_launch.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/flags.h"
#include "viewer-cli/render/listing.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

class ExportCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {{{"FILE", "FILE", "Where to write, or - for stdout",
              [this](const std::string& value) { path_ = value; }},
             FilterFlag("run", filter_),
             ListingFormatFlag(json_)}};
  }

  int Execute(const Places& places) override {
    Filter::Parse(filter_);
    if (json_ && path_ == "-") Fail<UsageError>("--output: stdout can't take both the file and JSON");
    OutputFile file(path_);
    Client client = ConnectOrLaunch(places);
    Output out(STDOUT_FILENO);
    Listing listing(out, {});
    for (const Run& run : SaveCapture(client, filter_, file)) {
      RunNotices().SayCaveats(run);
      if (!json_) continue;
      JsonObject object;
      object.Add("run", run.id).Add("records", run.records - run.evicted);
      object.Add("file", file.path()).Add("bytes", file.bytes());
      listing.Add(object.Finish());
    }
    listing.Flush();
    return 0;
  }

 private:
  std::string path_;
  std::vector<FilterTerm> filter_;
  bool json_ = false;
};

}  // namespace

const SubcommandInfo kExportCommand{"export",
                                    "Write whole runs to a file, the latest unless --run says otherwise",
                                    "shaderlog export --run 3 bug.shaderlog\n"
                                    "shaderlog export - | ssh laptop shaderlog import -",
                                    Make<ExportCommand>};

}  // namespace shaderlog::cli
