#include <unistd.h>

#include <map>

#include "lib/base/units.h"
#include "lib/client/runs.h"
#include "lib/client/subscription.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/cursor.h"
#include "viewer-cli/render/record_printer.h"
#include "viewer-cli/render/run_notices.h"
#include "viewer-cli/render/terminal_listener.h"

namespace shaderlog::cli {
namespace {

// The least time between notices of loss, since a run that loses records changes its totals with every frame.
constexpr auto kLossInterval = std::chrono::seconds(5);

class TailCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {WithFilters(
        {{"-n,--lines", "N", "Start with the last N matches (default: 10)",
          [this](const std::string& value) { request_.last = ParseNumber(value); }},
         {"--after-cursor", "CURSOR", "Start instead with all that follows this record",
          [this](const std::string& value) { cursor_ = Cursor::Parse(value); }},
         {"-f,--follow", "", "Does nothing, since tail always follows", [](const std::string&) {}},
         RecordFormatFlag(format_)},
        request_.filter)};
  }

  int Execute(const Endpoints& endpoints) override {
    const Filter filter = Filter::Parse(request_.filter);
    Client client = ConnectOrLaunch(endpoints);
    if (filter.last_run) client::PinLastRun(client, request_.filter);
    if (cursor_) {
      if (cursor_->store != client.store()) Fail<UsageError>("--after-cursor: it comes from another store");
      request_.after = cursor_->position;
    }
    client::Subscription subscription(endpoints.endpoint(), request_, std::move(client), TerminalListener());
    const bool one_run = filter.NamesRuns() && !NamesSeveralRuns(filter);
    Follow(subscription, one_run ? RunColumn::kNever : RunColumn::kAlways);
    return 0;
  }

 private:
  // Returns once nobody reads the output.
  void Follow(client::Subscription& subscription, RunColumn run_column) {
    Output out(STDOUT_FILENO);
    RecordPrinter printer(out, {format_, run_column, out.has_colour()});
    out.Flush();
    // poll() reports a pipe that has lost its reader, so "tail | head" needn't wait for another record.
    const int closed = out.kind() == Output::Kind::kPipe ? STDOUT_FILENO : -1;
    while (const std::optional<Reply> reply = subscription.Receive(Channel::kNever, closed)) {
      printer.UseStore(subscription.store());
      printer.Print(*reply);
      out.Flush();
      if (const auto* run = std::get_if<Run>(&*reply)) PrintNotices(*run);
    }
  }

  void PrintNotices(const Run& run) {
    notices_.PrintStored(run);
    Clock::time_point& quiet_until = quiet_until_[run.id];
    if (run.state == RunState::kRunning && Clock::now() < quiet_until) return;
    notices_.PrintCaveats(run);
    if (!LossNotices(run).empty()) quiet_until = Clock::now() + kLossInterval;
  }

  TailRequest request_{.last = 10};
  std::optional<Cursor> cursor_;
  RecordFormat format_ = RecordFormat::kText;
  RunNotices notices_;
  std::map<RunId, Clock::time_point> quiet_until_;
};

}  // namespace

const SubcommandInfo kTailCommand{"tail", "Print the last records, then follow all runs, new ones included",
                                  "shaderlog tail --thread 7\n"
                                  "shaderlog tail -n 0 --level warn -o json",
                                  Make<TailCommand>};

}  // namespace shaderlog::cli
