#include <unistd.h>

#include "viewer-cli/commands/export.h"

#include "lib/client/runs.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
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
             Switch("--no-modules", "Leave out the shaders' SPIR-V, which can hold source code", no_modules_),
             ListingFormatFlag(json_)}};
  }

  int Execute(const Endpoints& endpoints) override {
    Filter::Parse(filter_);
    if (json_ && path_ == "-") Fail<UsageError>("--output: stdout can't take both the file and JSON");
    OutputFile file(path_);
    Client client = ConnectOrLaunch(endpoints);
    Output out(STDOUT_FILENO);
    Listing listing(out, {});
    for (const Run& run : SaveCapture(client, {filter_, no_modules_}, file)) {
      RunNotices().PrintCaveats(run);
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
  bool no_modules_ = false;
  bool json_ = false;
};

}  // namespace

std::vector<Run> SaveCapture(Client& client, const ExportRequest& request, OutputFile& file) {
  std::vector<Run> saved =
      client::ExportRuns(client, request, [&](std::string_view bytes) { file.Write(bytes); });
  file.Finish();
  uint64_t records = 0;
  for (const Run& run : saved) records += run.records - run.evicted;
  const std::string what = saved.size() == 1 ? fmt::format("run {}", static_cast<uint64_t>(saved.front().id))
                                             : Counted(saved.size(), "run");
  PrintNotice(fmt::format("saved {} to {}: {} in {}", what, file.path() == "-" ? "stdout" : file.path(),
                          Counted(records, "record"), Counted(file.bytes(), "byte")));
  return saved;
}

const SubcommandInfo kExportCommand{
    "export", "Write whole runs to a file, the latest unless --run says otherwise",
    "shaderlog export --run 3 bug.shaderlog\n"
    "shaderlog export - | ssh laptop shaderlog import -",
    Make<ExportCommand>,
    "Writes whole runs to a capture file, with their sites, dispatches, notices and counts of loss, for "
    "'shaderlog import' to read on any machine. An older file of that name is replaced only once the new "
    "one is whole. A FILE of - is stdout."};

}  // namespace shaderlog::cli
