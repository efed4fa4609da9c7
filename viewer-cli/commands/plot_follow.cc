#include "viewer-cli/commands/plot_follow.h"

#include <unistd.h>

#include <algorithm>
#include <set>
#include <thread>

#include "lib/base/columns.h"
#include "lib/client/daemon_launch.h"
#include "viewer-cli/common/installation.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

constexpr auto kLeastPause = std::chrono::milliseconds(100);
// A chart follows at most this many frames or dispatches, so that a redraw takes no longer as the run grows.
constexpr uint64_t kMaxFollowedTimes = 256;
constexpr uint32_t kFooterLines = 2;

// Holds the daemon's notices back, since each answer repeats them.
class NoticeCollector : public client::Listener {
 public:
  void OnNotice(std::string_view text) override { notices.emplace_back(text); }

  std::vector<std::string> notices;
};

class Follower {
 public:
  Follower(const client::Endpoints& endpoints, PlotOptions options)
      : options_(std::move(options)),
        client_(client::ConnectOrLaunch(endpoints, InstalledPath("shaderlogd"), collector_)),
        out_(STDOUT_FILENO),
        redraws_in_place_(options_.draws_text() && out_.kind() == Output::Kind::kTerminal &&
                          GetEnv("TERM") != "dumb") {
    options_.question.skips_unfinished = true;
    options_.question.composes_draws = !options_.Filters("dispatch");
    // It shows the last that is finished, and that is seldom the very last.
    std::erase(options_.filter, FilterTerm{"frame", "last"});
    std::erase(options_.filter, FilterTerm{"dispatch", "last"});
  }

  bool Follow() {
    Run run = PinRun();
    while (true) {
      const Clock::time_point start = Clock::now();
      const TextScreen screen = TextScreen::Of(out_, redraws_in_place_ ? kFooterLines : 0);
      if (run != seen_ || screen != screen_) Update(run, screen);
      if (seen_.state != RunState::kRunning) break;
      // However slow the answer is, the daemon spends at most half its time on it.
      std::this_thread::sleep_for(std::max<Clock::duration>(kLeastPause, Clock::now() - start));
      run = PinRun();
    }
    run_notices_.PrintCaveats(seen_);
    return !shown_.empty();
  }

 private:
  // Returns the run as it is now, and makes the filter name it by its id.
  Run PinRun() {
    std::vector<FilterTerm> of_run;
    std::ranges::copy_if(options_.filter, std::back_inserter(of_run),
                         [](const auto& term) { return term.name == "run"; });
    if (of_run.empty()) of_run.push_back({"run", "last"});
    const std::vector<Run> runs = client_.Ask<Run>(ListRequest{ListRequest::kRuns, of_run});
    if (runs.empty()) Fail("there is no run to look at; 'shaderlog run -- PROGRAM' makes one");
    std::erase_if(options_.filter, [](const FilterTerm& term) { return term.name == "run"; });
    options_.filter.push_back(FilterForRuns(runs).front());
    return runs.front();
  }

  // Returns the options, with a filter that spares the daemon the run's past.
  PlotOptions Narrowed(const Run& run, const TextScreen& screen) const {
    PlotOptions narrowed = options_;
    const auto start_at = [&](std::string_view name, std::optional<uint64_t> first) {
      if (first && !options_.Filters(name))
        narrowed.filter.push_back({std::string(name), fmt::format("{}..", *first)});
    };
    const Domain over = options_.question.over;
    if (over != Domain::kInvocation) {
      const uint64_t end = over == Domain::kFrame ? run.counters.frames : run.counters.dispatches;
      const uint64_t length = std::min<uint64_t>(options_.QuestionFor(screen).max_width, kMaxFollowedTimes);
      start_at(kDomainNames[over], end - std::min(end, length));
    } else if (!shown_.empty()) {
      const HeatMap& map = shown_.maps.front();
      start_at(map.frame ? "frame" : "dispatch", map.frame ? map.frame : map.subject.dispatch);
    }
    return narrowed;
  }

  void Update(const Run& run, const TextScreen& screen) {
    const bool is_first = seen_.id != run.id;
    collector_.notices.clear();
    PlotAnswer answer = AskForPlot(client_, Narrowed(run, screen), screen);
    seen_ = answer.run;
    const bool is_new = answer.maps != shown_.maps || answer.series != shown_.series || screen != screen_;
    screen_ = screen;
    if (is_new && !answer.empty()) {
      shown_ = std::move(answer);
      std::optional<OutputFile> png;
      if (options_.png_path) png.emplace(*options_.png_path);
      text_ = DrawPlot(shown_, options_, screen, out_, png ? &*png : nullptr);
      if (!redraws_in_place_) out_.text() += text_;
    }
    if (redraws_in_place_) Repaint(is_first);
    out_.Flush();
    if (redraws_in_place_) return;
    if (is_first) run_notices_.PrintCaveats(seen_);
    for (const std::string& notice : collector_.notices) {
      if (printed_.insert(notice).second) PrintNotice(notice);
    }
  }

  // A notice would scroll the picture, and then be painted over. So notices are part of the picture.
  std::string Footer() const {
    std::vector<std::string> notices;
    for (const Notice& loss : LossNotices(seen_)) notices.push_back(loss.text);
    notices.insert(notices.end(), collector_.notices.begin(), collector_.notices.end());
    if (shown_.empty()) notices.emplace_back("waiting for a frame that has a match");
    if (const CapturePeriod now = CapturePeriods(seen_).back(); !now.captures_everything())
      notices.push_back("capturing " + DescribeCapture(now.mode, now.filter));
    const std::string text = Printable(Join(notices, "; "));
    std::vector<std::string_view> lines = Wrap(text, out_.width().value_or(screen_.columns) - 1);
    lines.resize(std::min<size_t>(lines.size(), kFooterLines));
    return text.empty() ? "" : Join(lines, "\n") + '\n';
  }

  // Writes over the previous picture without clearing it first, so that nothing flickers. It changes no mode
  // of the terminal, so Ctrl-C leaves the picture and nothing to undo.
  void Repaint(bool is_first) {
    // Line feeds move what the screen had into the terminal's history.
    if (is_first) out_.text().append(screen_.lines + kFooterLines + TextScreen::kOtherLines - 1, '\n');
    out_.text() += "\033[H" + Join(Split(text_ + Footer(), '\n'), "\033[K\n") + "\033[J";
  }

  PlotOptions options_;
  NoticeCollector collector_;
  client::Client client_;
  Output out_;
  const bool redraws_in_place_;

  Run seen_;  // As the latest answer had it.
  TextScreen screen_;
  PlotAnswer shown_;
  std::string text_;  // Of `shown_`.
  RunNotices run_notices_;
  std::set<std::string> printed_;
};

}  // namespace

bool FollowPlot(const client::Endpoints& endpoints, PlotOptions options) {
  return Follower(endpoints, std::move(options)).Follow();
}

}  // namespace shaderlog::cli
