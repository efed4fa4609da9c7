#include <unistd.h>

#include "lib/base/units.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/record_printer.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

constexpr EnumNames<Order, 2> kOrderNames{{"time", "thread"}};

class QueryCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {WithFilters(
        {{"-n,--lines", "N", "Keep only the last N records",
          [this](const std::string& value) { request_.last = ParseNumber(value); }},
         Switch("--count", "Print only how many records match", request_.count_only),
         {"--sort", "time|thread", "By submit (the default), or by dispatch, invocation and program order",
          [this](const std::string& value) { request_.order = kOrderNames.Parse(value); }},
         RecordFormatFlag(format_)},
        request_.filter)};
  }

  int Execute(const Endpoints& endpoints) override {
    const bool several_runs = NamesSeveralRuns(Filter::Parse(request_.filter));
    Client client = ConnectOrLaunch(endpoints);
    RecordPrinter printer(out_, {request_.count_only ? RecordFormat::kText : format_,
                                 several_runs ? RunColumn::kAlways : RunColumn::kNever, out_.has_colour()});
    printer.UseStore(client.store());

    client.Send(request_);
    while (const std::optional<Reply> reply = client.Next()) {
      if (const auto* run = std::get_if<Run>(&*reply)) {
        out_.Flush();
        printer.ForgetRuns();
        EndRun();
        run_ = *run;
      } else if (const auto* count = std::get_if<Count>(&*reply)) {
        out_.text() += fmt::format("{}\n", count->records);
      }
      printer.Print(*reply);
    }
    out_.Flush();
    EndRun();
    if (!run_ && out_.kind() == Output::Kind::kTerminal)
      PrintNotice("there is no run to search; 'shaderlog run -- PROGRAM' makes one");
    return 0;
  }

 private:
  // A run's caveats follow its records, where they don't scroll away.
  void EndRun() {
    if (run_) RunNotices().PrintCaveats(*run_);
  }

  QueryRequest request_;
  RecordFormat format_ = RecordFormat::kText;
  Output out_{STDOUT_FILENO};
  std::optional<Run> run_;
};

}  // namespace

const SubcommandInfo kQueryCommand{"query",
                                   "Print stored records, of the latest run unless --run says otherwise",
                                   "shaderlog query --thread 37\n"
                                   "shaderlog query --dispatch last --workgroup 2,1,0 --sort thread\n"
                                   "shaderlog query --run all --level error -o json",
                                   Make<QueryCommand>};

}  // namespace shaderlog::cli
