#include <unistd.h>

#include <map>

#include "lib/base/units.h"
#include "lib/client/runs.h"
#include "lib/client/subscription.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/signal_watch.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/cursor.h"
#include "viewer-cli/render/fields.h"
#include "viewer-cli/render/live_printer.h"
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
         Switch("--no-skip", "Print every line, even on a terminal that falls behind", no_skip_),
         RecordFormatFlag(format_),
         FieldsFlag(fields_)},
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
    field_check_.emplace(fields_);
    const bool one_run = filter.NamesRuns() && !NamesSeveralRuns(filter);
    SignalWatch signals(endpoints.endpoint());
    Follow(subscription, signals, one_run ? RunColumn::kNever : RunColumn::kAlways);
    return 0;
  }

 private:
  // Returns once nobody reads the output.
  void Follow(client::Subscription& subscription, SignalWatch& signals, RunColumn run_column) {
    Output out(STDOUT_FILENO);
    LivePrinter printer(subscription, out, {format_, run_column, out.has_colour(), fields_},
                        {.on_terminal = !no_skip_});
    // poll() reports a pipe that has lost its reader, so "tail | head" needn't wait for another record.
    const int closed = out.kind() == Output::Kind::kPipe ? STDOUT_FILENO : -1;
    while (true) {
      for (const Run& ended : signals.Release()) notices_.PrintGaps(ended);
      const std::optional<Reply> reply = printer.Receive(closed, signals.next_look());
      if (reply) {
        CheckFields(*reply);
        if (const auto* run = std::get_if<Run>(&*reply)) PrintNotices(*run, signals);
      } else if (Clock::now() < signals.next_look()) {
        return;
      }
    }
  }

  // An unknown name gets only a warning, since a later site may have it.
  void CheckFields(const Reply& reply) {
    if (!field_check_) return;
    if (const auto* added = std::get_if<RunDefinitions>(&reply)) {
      for (const Site& site : added->list.sites) field_check_->AddSite(site);
    } else if (std::holds_alternative<Records>(reply)) {
      if (const std::string problem = field_check_->Problem(); !problem.empty())
        PrintNotice("--fields: so far, " + problem);
      field_check_.reset();
    }
  }

  void PrintNotices(const Run& run, SignalWatch& signals) {
    notices_.PrintNews(run);
    // Only a terminal is told the signal.
    if (isatty(STDERR_FILENO) != 0 && signals.Hold(run)) return;
    Clock::time_point& quiet_until = quiet_until_[run.id];
    if (run.state == RunState::kRunning && Clock::now() < quiet_until) return;
    notices_.PrintGaps(run);
    if (!LossNotices(run).empty()) quiet_until = Clock::now() + kLossInterval;
  }

  TailRequest request_{.last = 10, .announces_shaders = true};
  bool no_skip_ = false;
  std::optional<Cursor> cursor_;
  RecordFormat format_ = RecordFormat::kText;
  std::vector<std::string> fields_;
  std::optional<FieldCheck> field_check_;  // Until the first records.
  RunNotices notices_;
  std::map<RunId, Clock::time_point> quiet_until_;
};

}  // namespace

const SubcommandInfo kTailCommand{
    "tail", "Print the last records, then follow all runs, new ones included",
    "shaderlog tail --thread 7\n"
    "shaderlog tail -n 0 --level warn -o json",
    Make<TailCommand>,
    "Prints the last matching records, and then new ones as they come, until it is interrupted. It "
    "follows all runs, including those that start later. If the daemon goes away, it waits for another "
    "and resumes where it left off."};

}  // namespace shaderlog::cli
