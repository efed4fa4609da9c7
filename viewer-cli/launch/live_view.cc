#include "viewer-cli/launch/live_view.h"

#include <unistd.h>

#include <algorithm>

#include "viewer-cli/launch/supervisor.h"
#include "viewer-cli/render/terminal_listener.h"

namespace shaderlog::cli {
namespace {

constexpr Clock::duration kMaxLag = std::chrono::seconds(1);
// A write this small returns soon even if the reader is very slow, so the lag is noticed early.
constexpr size_t kPacedBytes = 16 << 10;

TailRequest RequestFor(const std::string& launch, bool quiet) {
  // The launch is new, so starting from position 0 gives only its records, however late the daemon gets the
  // request.
  TailRequest request{.after = 0, .launch = launch};
  if (quiet) request.filter.push_back({"site", "0"});  // No site has that id, so only the runs come.
  return request;
}

}  // namespace

LiveView::LiveView(const std::string& socket, std::optional<client::Client> client, const std::string& launch,
                   bool quiet, RunNotices& notices)
    : subscription_(socket, RequestFor(launch, quiet), std::move(client), TerminalListener()),
      notices_(notices),
      out_(STDERR_FILENO),
      printer_(out_, {.run_column = RunColumn::kFromSecondRun, .colour = out_.has_colour()}) {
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
    if (const auto reply = subscription_.Receive(Channel::kNever, goal_changed_.fd())) Show(*reply);
  }
  if (goal_ == Goal::kFinish) {
    subscription_.Finish();
    while (const std::optional<Reply> reply = subscription_.Next()) Show(*reply);
  }
  PrintSkipped();
}

void LiveView::Show(const Reply& reply) {
  printer_.UseStore(subscription_.store());
  if (const auto* records = std::get_if<Records>(&reply)) return ShowRecords(*records);
  printer_.Print(reply);
  if (const auto* run = std::get_if<Run>(&reply)) notices_.PrintStored(*run);
  if (const auto* count = std::get_if<Count>(&reply)) {
    skipped_ += count->records;
    PrintSkipped();
  }
}

void LiveView::ShowRecords(const Records& records) {
  if (subscription_.is_skipping()) {  // These were already on their way.
    skipped_ += records.batch.size();
    return;
  }
  const Row shown = printer_.PrintWhile(records, [this] {
    if (out_.text().size() >= kPacedBytes) Flush();
    return lag_ <= kMaxLag;
  });
  Flush();
  if (shown == records.batch.size() && lag_ <= kMaxLag) return;
  skipped_ += records.batch.size() - shown;
  subscription_.Skip();
  lag_ = kMaxLag / 2;
}

void LiveView::Flush() {
  const Clock::time_point start = Clock::now();
  out_.Flush();
  if (out_.kind() == Output::Kind::kFile) return;  // A file gets every line, however slow the disk.
  const Clock::time_point end = Clock::now();
  lag_ = std::max(lag_ - (start - last_flush_), Clock::duration{}) + (end - start);
  last_flush_ = end;
}

void LiveView::PrintSkipped() {
  if (skipped_ == 0) return;
  has_skipped_ = true;
  PrintNotice(fmt::format("skipped {} that stderr was too slow for; 'shaderlog query' has every record",
                          Counted(skipped_, "line")));
  skipped_ = 0;
}

}  // namespace shaderlog::cli
