#include <unistd.h>

#include "lib/client/traces.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/record_printer.h"
#include "viewer-cli/render/run_notices.h"
#include "viewer-cli/render/trace_table.h"

namespace shaderlog::cli {
namespace {

class TraceCommand : public Subcommand {
 public:
  Syntax Declare() override { return {WithFilters({RecordFormatFlag(format_)}, filter_)}; }

  int Execute(const Endpoints& endpoints) override {
    Filter::Parse(filter_);
    Client client = ConnectOrLaunch(endpoints);
    const client::RunContents traced = client::FindTracedRun(client, filter_);
    const bool found_any =
        format_ == RecordFormat::kText ? PrintTables(client, traced) : PrintRecords(client, traced);
    out_.Flush();
    if (!found_any) PrintNotice("no traced invocation matches");
    RunNotices().PrintCaveats(traced.run, Interest::InTraces(filter_));
    return 0;
  }

 private:
  bool PrintTables(Client& client, const client::RunContents& traced) {
    bool found_any = false;
    TraceTable table(out_, traced.definitions);
    client::ForEachStep(client, traced, filter_, [&](const client::TracedStep& step) {
      found_any = true;
      table.Add(step);
    });
    table.Flush();
    return found_any;
  }

  bool PrintRecords(Client& client, const client::RunContents& traced) {
    bool found_any = false;
    RecordPrinter printer(out_, {format_});
    printer.UseStore(client.store());
    client.Send(client::TraceRequest(traced, filter_));
    while (const std::optional<Reply> reply = client.Next()) {
      found_any |= std::holds_alternative<Records>(*reply);
      printer.Print(*reply);
    }
    return found_any;
  }

  std::vector<FilterTerm> filter_;
  RecordFormat format_ = RecordFormat::kText;
  Output out_{STDOUT_FILENO};
};

}  // namespace

const SubcommandInfo kTraceCommand{
    "trace",
    "Print the instructions that 'run --trace' recorded, threads side by side",
    "shaderlog trace --thread 5\n"
    "shaderlog trace --thread 5,6 --dispatch 0\n"
    "shaderlog trace --site blur.comp:14..20",
    Make<TraceCommand>,
    "Prints what 'shaderlog run --trace' recorded: each source line, and then its instructions with their "
    "types and results. The text has no times, handles or addresses, so any diff tool can compare two "
    "traces.",
    Paging::kOn};

}  // namespace shaderlog::cli
