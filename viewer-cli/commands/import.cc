#include <unistd.h>

#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/import_buffer.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/common/input_file.h"
#include "viewer-cli/render/listing.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

class ImportCommand : public Subcommand {
 public:
  Syntax Declare() override {
    std::vector<Flag> flags{
        {"FILE", "FILE", "What to read, or - for stdin", [this](const std::string& value) { path_ = value; }},
        ListingFormatFlag(json_)};
    std::ranges::move(buffer_.Flags(), std::back_inserter(flags));
    return {std::move(flags)};
  }

  int Execute(const Endpoints& endpoints) override {
    endpoints.RequireLocal("import");
    Output out(STDOUT_FILENO);
    const std::vector<Run> runs =
        buffer_.IsWanted() ? std::vector{buffer_.Import(endpoints, path_)} : ImportCapture(endpoints);
    for (const Run& run : runs) {
      RunNotices().PrintCaveats(run);
      JsonObject object;
      object.Add("run", run.id).Add("records", run.records - run.evicted);
      out.text() += (json_ ? object.Finish().text : IdText(run.id)) + '\n';
    }
    out.Flush();
    return 0;
  }

 private:
  std::vector<Run> ImportCapture(const Endpoints& endpoints) const {
    Client client = ConnectOrLaunch(endpoints);
    const UniqueFd file = OpenForImport(path_, client.AskOne<DaemonStatus>(StatusRequest{}).max_bytes);
    try {
      return client.Ask<Run>(ImportRequest{file.get()});
    } catch (const Error& error) {
      Fail("can't import {}: {}", path_ == "-" ? "stdin" : path_, error.what());
    }
  }

  std::string path_;
  bool json_ = false;
  BufferImport buffer_;
};

}  // namespace

const SubcommandInfo kImportCommand{
    "import", "Add the runs in a file, or a dumped buffer, to the store, and print the new ids",
    "shaderlog import bug.shaderlog\n"
    "shaderlog diff 3 $(shaderlog import good.shaderlog)\n"
    "shaderlog import --layout 'append:x=%f' --groups 10 --group-size 64 dump.bin",
    Make<ImportCommand>,
    "Adds the runs in a capture file to the store. A file that is truncated or damaged is refused, and "
    "the store stays as it was. With --layout, FILE is a dump of a program's own debug buffer. A FILE of "
    "- is stdin."};

}  // namespace shaderlog::cli
