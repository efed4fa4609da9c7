// Does the work of `shaderlog forward`. It is a program of its own, since loading libcurl would slow the
// start of every other command.
//
//   forward SOCKET|ADDRESS CURSOR_FOLDER [FLAG VALUE]...

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <filesystem>
#include <thread>

#include "lib/base/hash.h"
#include "lib/client/runs.h"
#include "viewer-cli/common/exit_status.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/forward/feed.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

using namespace std::chrono_literals;

// Paces the attempts during an outage, and gives up after a timeout, if there is one. It prints a failure
// only if it differs from the previous one.
class Backoff {
 public:
  explicit Backoff(std::optional<std::chrono::microseconds> timeout) : timeout_(timeout) {}

  // Returns when it is time for another attempt, or throws.
  void WaitAfter(const Error& failure) {
    const Clock::time_point now = Clock::now();
    if (!since_) since_ = now;
    if (timeout_ && std::chrono::floor<std::chrono::microseconds>(now - *since_) >= *timeout_)
      Fail("{}; giving up. The same command goes on from where this one got to", failure.what());
    if (printed_ != failure.what()) {
      printed_ = failure.what();
      PrintNotice(printed_ + "; trying again");
    }
    std::this_thread::sleep_for(std::clamp<Clock::duration>((now - *since_) / 2, 100ms, 10s));
  }

  void NoteProgress() {
    if (since_) PrintNotice("forwarding again");
    since_.reset();
    printed_.clear();
  }

 private:
  std::optional<std::chrono::microseconds> timeout_;
  std::optional<Clock::time_point> since_;
  std::string printed_;
};

ForwardOptions ReadOptions(std::span<const std::string> words) {
  ForwardOptions options;
  const std::vector<Flag> flags = WithFilters(options.Flags(), options.filter);
  for (; !words.empty(); words = words.subspan(2)) {
    const auto flag =
        std::ranges::find(flags, words[0], [](const Flag& some) { return Split(some.names, ',').back(); });
    if (flag == flags.end() || words.size() < 2) Fail<UsageError>("'shaderlog forward' starts this program");
    flag->set(words[1]);
  }
  if (!options.follow && !options.give_up) options.give_up = 1min;
  return options;
}

uint64_t FeedId(const ForwardOptions& options) {
  std::set<std::string> terms;
  for (const FilterTerm& term : options.filter) terms.insert(term.name + '=' + term.value);
  uint64_t id = Hash(options.url + options.database);
  for (const std::string& term : terms) id = Hash(term, id);
  return id;
}

// Returns an id that depends only on the host and the cursor file, so a forwarder shares it only with its
// successors.
std::string QueryId(const CursorFile& file) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format(
      "shaderlog-{}-{:016x}", host.data(),
      Hash(std::filesystem::weakly_canonical(std::filesystem::absolute(file.path())).string()));
}

void Forward(const std::string& source, const std::string& cursor_folder, ForwardOptions options) {
  // An age such as "5m" must go on meaning one moment, however long an outage lasts.
  // A cursor stays valid for a later --since, but a later --until admits records that the cursor has passed.
  // So only the moment of --until is part of the feed's id.
  client::PinTimes(options.filter, "until");
  const uint64_t id = FeedId(options);
  client::PinTimes(options.filter, "since");
  if (options.cursor_file.empty()) {
    options.cursor_file = fmt::format("{}/{:016x}.cursor", cursor_folder, Hash(source, id));
  }
  CursorFile file(options.cursor_file);
  if (options.from_start) file.Save({.open_runs = file.saved().open_runs});
  ClickHouse server(options, QueryId(file));

  const client::Endpoint endpoint =
      source.starts_with('/') ? client::Endpoint(source) : FindRoute(source, Access::kRead);
  FeedTotals totals;
  Backoff backoff(options.give_up);
  for (bool is_done = false; !is_done;) {
    const uint64_t batches = totals.batches;
    const auto wait_after = [&](const Error& failure) {
      if (totals.batches != batches) backoff.NoteProgress();
      backoff.WaitAfter(failure);
    };
    try {
      std::optional<Client> daemon = Connect(endpoint);
      if (!daemon) Fail<Outage>("no daemon answers at {}", source);
      Feed feed(options, id, *daemon, server, file, totals);
      while (true) {
        feed.CatchUp();
        backoff.NoteProgress();
        if (!options.follow) break;
        std::this_thread::sleep_for(options.interval);
      }
      is_done = true;
    } catch (const Outage& failure) {
      wait_after(failure);
    } catch (const client::DaemonGone& failure) {
      wait_after(failure);
    } catch (const client::Unresponsive& failure) {
      wait_after(failure);
    }
  }
  PrintNotice(fmt::format(
      "forwarded {}{}", Counted(totals.inserted, "record"),
      totals.found == 0 ? "" : fmt::format("; the server had {} more already", Grouped(totals.found))));
}

}  // namespace
}  // namespace shaderlog::cli

int main(int argc, char** argv) {
  namespace cli = shaderlog::cli;
  std::signal(SIGPIPE, SIG_IGN);
  return cli::ExitStatusOf([&] {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() < 2) shaderlog::Fail<shaderlog::UsageError>("'shaderlog forward' starts this program");
    cli::Forward(words[0], words[1], cli::ReadOptions(std::span(words).subspan(2)));
    return 0;
  });
}
