#include <unistd.h>

#include "lib/client/traces.h"
#include "lib/debugger/stored_traces.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/debugger/source_table.h"
#include "viewer-cli/render/record_printer.h"
#include "viewer-cli/render/run_notices.h"
#include "viewer-cli/render/trace_table.h"

namespace shaderlog::cli {
namespace {

class TraceCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {
        WithFilters({Switch("--source", "Show statements and variables in place of instructions", source_),
                     RecordFormatFlag(format_)},
                    filter_)};
  }

  int Execute(const Endpoints& endpoints) override {
    Filter::Parse(filter_);
    if (source_ && format_ != RecordFormat::kText && format_ != RecordFormat::kJson)
      Fail<UsageError>("-o: --source has text and json");
    Client client = ConnectOrLaunch(endpoints);
    const client::RunContents traced =
        client::FindTracedRun(client, source_ ? debugger::WholeInvocations(filter_) : filter_);
    const bool found_any = source_                          ? PrintSource(client, traced)
                           : format_ == RecordFormat::kText ? PrintTables(client, traced)
                                                            : PrintRecords(client, traced);
    out_.Flush();
    if (!found_any) PrintNotice("no traced invocation matches");
    RunNotices().PrintCaveats(traced.run, Interest::InTraces(filter_));
    return 0;
  }

 private:
  bool PrintSource(Client& client, const client::RunContents& traced) {
    const std::unique_ptr<debugger::Recording> recording =
        debugger::LoadRecording(client, traced, filter_, debugger::Neighbours::kLeaveOut);
    if (recording->size() == 0 && !recording->caveats().empty()) Fail("{}", recording->caveats().front());
    const debugger::StatementFilter statements(filter_, *recording);
    const bool found_any = format_ == RecordFormat::kJson ? PrintSourceJson(out_, *recording, statements)
                                                          : PrintSourceTables(out_, *recording, statements);
    out_.Flush();
    for (const std::string& caveat : recording->caveats()) PrintNotice(caveat);
    return found_any;
  }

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
    while (std::optional<Reply> reply = client.Next()) {
      found_any |= std::holds_alternative<Records>(*reply);
      printer.Print(*reply);
    }
    printer.Flush();
    return found_any;
  }

  std::vector<FilterTerm> filter_;
  RecordFormat format_ = RecordFormat::kText;
  bool source_ = false;
  Output out_{STDOUT_FILENO};
};

}  // namespace

const SubcommandInfo kTraceCommand{
    "trace",
    "Print the statements or instructions that 'run --trace' recorded, threads side by side",
    "shaderlog trace --source --thread 5\n"
    "shaderlog trace --source --where 'isnan(weight)'\n"
    "shaderlog trace --thread 5\n"
    "shaderlog trace --thread 5,6 --dispatch 0\n"
    "shaderlog trace --site blur.comp:14..20",
    Make<TraceCommand>,
    "Prints what 'shaderlog run --trace' recorded: each source line, and then its instructions with their "
    "types and results. The text has no times, handles or addresses, so any diff tool can compare two "
    "traces.\n"
    "With --source, it prints a line for each statement, with what that assigned. --where then knows the "
    "shader's variables.",
    Paging::kOn};

}  // namespace shaderlog::cli
