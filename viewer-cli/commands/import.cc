#include <unistd.h>

#include "viewer-cli/client/captures.h"
#include "viewer-cli/client/daemon_launch.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/flags.h"
#include "viewer-cli/render/listing.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

class ImportCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {{{"FILE", "FILE", "What to read, or - for stdin",
              [this](const std::string& value) { path_ = value; }},
             ListingFormatFlag(json_)}};
  }

  int Execute(const Places& places) override {
    Output out(STDOUT_FILENO);
    for (const Run& run : ImportCapture(places)) {
      RunNotices().SayCaveats(run);
      JsonObject object;
      object.Add("run", run.id).Add("records", run.records - run.evicted);
      out.text() += (json_ ? object.Finish().text : IdText(run.id)) + '\n';
    }
    out.Flush();
    return 0;
  }

 private:
  std::vector<Run> ImportCapture(const Places& places) const {
    const UniqueFd file = OpenCapture(path_);
    Client client = ConnectOrLaunch(places);
    try {
      return client.Ask<Run>(ImportRequest{file.get()});
    } catch (const Error& error) {
      Fail("can't import {}: {}", path_ == "-" ? "stdin" : path_, error.what());
    }
  }

  std::string path_;
  bool json_ = false;
};

}  // namespace

const SubcommandInfo kImportCommand{"import", "Add the runs in a file to the store, and print their new ids",
                                    "shaderlog import bug.shaderlog\n"
                                    "shaderlog diff 3 $(shaderlog import good.shaderlog)",
                                    Make<ImportCommand>};

}  // namespace shaderlog::cli
