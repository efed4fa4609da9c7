#include "viewer-cli/launch/live_view.h"

#include <unistd.h>

#include "viewer-cli/launch/supervisor.h"
#include "viewer-cli/render/terminal_listener.h"

namespace shaderlog::cli {
namespace {

TailRequest RequestFor(const std::string& launch, bool quiet) {
  // The launch is new, so starting from position 0 gives only its records, however late the daemon gets the
  // request.
  TailRequest request{.after = 0, .launch = launch};
  if (quiet) request.filter.push_back({"site", "0"});  // No site has that id, so only the runs come.
  return request;
}

}  // namespace

LiveView::LiveView(const std::string& socket, std::optional<client::Client> client, const std::string& launch,
                   bool quiet, bool may_skip, RunNotices& notices)
    : subscription_(socket, RequestFor(launch, quiet), std::move(client), TerminalListener()),
      notices_(notices),
      out_(STDERR_FILENO),
      // Errors may be skipped too, or a flood of them would keep `run` from returning.
      printer_(subscription_, out_, {.run_column = RunColumn::kFromSecondRun, .colour = out_.has_colour()},
               {.on_terminal = may_skip, .on_pipe = may_skip, .of_errors = true}) {
  if (may_skip) printer_.ThinFindings();
  sigset_t all;
  sigfillset(&all);
  const BlockedSignals blocked(all);
  thread_ = std::thread([this] {
    try {
      Follow();
    } catch (const OutputClosed&) {
      // Nobody reads stderr any more, but capture goes on.
    } catch (const std::exception& error) {
      PrintNotice(fmt::format("no longer showing records: {}", error.what()));
    }
  });
}

LiveView::~LiveView() {
  if (!thread_.joinable()) return;
  goal_ = Goal::kStop;
  goal_changed_.Ring();
  thread_.join();
}

void LiveView::Finish() {
  SHADERLOG_ASSERT(thread_.joinable());
  goal_ = Goal::kFinish;
  goal_changed_.Ring();
  thread_.join();
}

void LiveView::Follow() {
  while (goal_ == Goal::kFollow) {
    if (const auto reply = printer_.Receive(goal_changed_.fd())) PrintNotices(*reply);
  }
  if (goal_ == Goal::kFinish) {
    subscription_.Finish();
    while (const std::optional<Reply> reply = printer_.Next()) PrintNotices(*reply);
  }
  printer_.EndSkip();
}

void LiveView::PrintNotices(const Reply& reply) {
  if (const auto* run = std::get_if<Run>(&reply)) notices_.PrintStored(*run);
}

}  // namespace shaderlog::cli
