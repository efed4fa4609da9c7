#include <unistd.h>

#include "lib/base/units.h"
#include "lib/client/runs.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/query_npy.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/fields.h"
#include "viewer-cli/render/record_printer.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

constexpr EnumNames<Order, 2> kOrderNames{{"time", "thread"}};

// Throws a UsageError for a name that is neither a field, nor an argument in the runs that the filter
// selects.
void CheckFields(Client& client, std::span<const FilterTerm> filter, std::span<const std::string> fields) {
  FieldCheck check(fields);
  if (check.Problem().empty()) return;  // Only the names of arguments need a look at the sites.
  bool has_runs = false;
  client::ForEachRunDefinitions(client, filter, [&](const Definitions& definitions) {
    has_runs = true;
    check.AddSites(definitions);
    return !check.Problem().empty();
  });
  if (const std::string problem = check.Problem(); has_runs && !problem.empty())
    Fail<UsageError>("--fields: {}", problem);
}

class QueryCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {WithFilters(
        {{"-n,--lines", "N", "Keep only the last N records",
          [this](const std::string& value) { request_.last = ParseNumber(value); }},
         Switch("--count", "Print only how many records match", request_.count_only),
         {"--sort", "time|thread", "By submit (the default), or by dispatch, invocation and program order",
          [this](const std::string& value) { request_.order = kOrderNames.Parse(value); }},
         {"-o,--output", "FORMAT", "text (the default), message, json, csv or npy",
          [this](const std::string& value) { format_ = kRecordFormatNames.Parse(value); }},
         FieldsFlag(fields_)},
        request_.filter)};
  }

  int Execute(const Endpoints& endpoints) override {
    const bool several_runs = NamesSeveralRuns(Filter::Parse(request_.filter));
    if (request_.count_only) format_ = RecordFormat::kText;
    if (format_ == RecordFormat::kNpy && out_.kind() == Output::Kind::kTerminal)
      Fail<UsageError>("-o npy is binary; send it to a file or a pipe, as with '> records.npy'");
    Client client = ConnectOrLaunch(endpoints);
    CheckFields(client, request_.filter, fields_);
    if (format_ == RecordFormat::kNpy) {
      QueryAsNpy(client, request_, fields_, out_);
      return 0;
    }
    RecordPrinter printer(
        out_, {format_, several_runs ? RunColumn::kAlways : RunColumn::kNever, out_.has_colour(), fields_});
    printer.UseStore(client.store());

    try {
      Print(client, printer);
    } catch (const OutputClosed&) {
      // Someone who quits the pager has still read some of the records.
      if (out_.kind() != Output::Kind::kTerminal) throw;
    }
    EndRun();
    if (!run_ && out_.kind() == Output::Kind::kTerminal)
      PrintNotice("there is no run to search; 'shaderlog run -- PROGRAM' makes one");
    return 0;
  }

 private:
  void Print(Client& client, RecordPrinter& printer) {
    client.Send(request_);
    while (std::optional<Reply> reply = client.Next()) {
      if (const auto* run = std::get_if<Run>(&*reply)) {
        printer.Flush();
        printer.ForgetRuns();
        EndRun();
        run_ = *run;
      } else if (const auto* count = std::get_if<Count>(&*reply)) {
        out_.text() += fmt::format("{}\n", count->records);
      }
      printer.Print(*reply);
    }
    printer.Flush();
  }

  // A run's caveats follow its records, where they don't scroll away.
  void EndRun() {
    if (run_) RunNotices().PrintCaveats(*run_, Interest::InRecords(request_.filter));
  }

  QueryRequest request_;
  RecordFormat format_ = RecordFormat::kText;
  std::vector<std::string> fields_;
  Output out_{STDOUT_FILENO};
  std::optional<Run> run_;
};

}  // namespace

const SubcommandInfo kQueryCommand{
    "query",
    "Print stored records, of the latest run unless --run says otherwise",
    "shaderlog query --thread 37\n"
    "shaderlog query --dispatch last --workgroup 2,1,0 --sort thread\n"
    "shaderlog query --run all --level error -o json\n"
    "shaderlog query --fields thread,weight -o npy > weights.npy",
    Make<QueryCommand>,
    "Prints the stored records that match all the filters, in order of submit or of thread. It reads the "
    "latest run unless --run says otherwise. After a run's records, stderr names any reason why some may "
    "be missing, such as a capture filter, loss or eviction.",
    Paging::kOn};

}  // namespace shaderlog::cli
