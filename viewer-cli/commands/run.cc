#include <sys/wait.h>

#include <algorithm>
#include <cerrno>

#include "lib/base/process.h"
#include "viewer-cli/client/captures.h"
#include "viewer-cli/client/daemon_launch.h"
#include "viewer-cli/client/relaying.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/flags.h"
#include "viewer-cli/launch/agent_environment.h"
#include "viewer-cli/launch/live_view.h"
#include "viewer-cli/launch/silence.h"
#include "viewer-cli/launch/supervisor.h"

namespace shaderlog::cli {
namespace {

// As a shell reports them.
constexpr int kNotExecutable = 126, kNotFound = 127, kKilledBySignal = 128;

// A suspended daemon may yet wake, and the agent waits for it, so that is no reason to hold back the program.
std::optional<Client> ConnectUnlessStuck(const Places& places) {
  try {
    return ConnectOrLaunch(places);
  } catch (const Unresponsive& error) {
    PrintNotice(fmt::format("{} Starting the program all the same", error.what()));
    return std::nullopt;
  }
}

// If there are records of that level or above, says how many and how to see them, and returns true.
bool PointOut(std::string_view opening, Client& client, std::span<const Run> runs, Level level) {
  if (runs.empty()) return false;
  QueryRequest query{.filter = FilterForRuns(runs), .count_only = true};
  query.filter.push_back({"level", std::string(kLevelNames[level])});
  const uint64_t records = client.AskOne<Count>(query).records;
  if (records == 0) return false;
  PrintNotice(fmt::format("{} {} at level {} or above; see 'shaderlog query {}'", opening,
                          Counted(records, "record"), kLevelNames[level], DescribeFilter(query.filter)));
  return true;
}

class RunCommand : public Subcommand {
 public:
  Syntax Declare() override {
    std::vector<Flag> flags{
        Switch("-q,--quiet", "Show notices only, not records", quiet_),
        {"--fail-on", "LEVEL|loss",
         "Turn exit status 0 into 1 on a record of this level or above, or on loss",
         [this](const std::string& value) { AddFailOn(value); }},
        {"--save", "FILE", "Afterwards, export the program's runs to this file",
         [this](const std::string& value) { save_path_ = value; }},
        {"--buffer-size", "SIZE",
         fmt::format("Log memory for each device (default: {})",
                     FormatSize(AgentOptions::kDefaultBufferBytes)),
         [this](const std::string& value) { options_.buffer_bytes = ParseBufferSize(value); }},
        {"--on-full", "wait|drop", "When the daemon lags, slow the program (the default) or drop records",
         [this](const std::string& value) { options_.on_full = kOnFullNames.Parse(value); }},
        Switch("--callback", "Also hand messages to the program's debug-utils messengers", options_.callback),
        Switch("--trace",
               "Record every instruction of the filtered invocations (default: each shader's first)",
               options_.probes.trace),
        {"--check", "bounds,nan,races,hazards|all", "Look for these bugs, and log each finding",
         [this](const std::string& value) { checks_.Add(value); }},
        {"--watch", "NAME|SET.BINDING=LAYOUT",
         "Drain a buffer of the program's own: append:FORMAT, text, text:N, slots or slots:FORMAT",
         [this](const std::string& value) { watch_.watches.push_back(Watch::Parse(value)); }},
        {"--cursor", "NAME|SET.BINDING", "The buffer that holds a watched one's count",
         [this](const std::string& value) { watch_.cursors.push_back(BufferPick::Parse(value)); }},
        {"--watch-every", "batch|dispatch",
         "Read watched buffers after each batch (the default), or after each dispatch, which serialises them",
         [this](const std::string& value) { options_.watch.every = kWatchEveryNames.Parse(value); }}};
    return {WithCaptureFilters(std::move(flags), filter_), &program_};
  }

  int Execute(const Places& places) override {
    if (program_.empty()) Fail<UsageError>("the program is missing, as in 'shaderlog run -- ./app'");
    SettleOptions(places);
    LayerFolder();  // Fails before a daemon is launched for nothing.
    if (save_path_ == "-") Fail<UsageError>("--save: stdout is the program's; name a file");
    if (save_path_) capture_.emplace(*save_path_);
    if (places.address()) handover_.emplace(*places.address());
    std::optional<Client> client = ConnectUnlessStuck(places.Local());
    if (client && handover_) handover_->Begin(*client);
    EnableAgent(options_);
    LiveView view(places.socket(), std::move(client), options_.launch, quiet_, notices_);

    int wait_status = 0;
    try {
      wait_status = Supervise(program_);
    } catch (const SystemError& error) {
      PrintNotice(error.what());
      return error.code() == ENOENT ? kNotFound : kNotExecutable;
    }
    const bool passed = Conclude(places, view, wait_status);
    if (WIFSIGNALED(wait_status)) return kKilledBySignal + WTERMSIG(wait_status);
    return WEXITSTATUS(wait_status) == 0 && !passed ? 1 : WEXITSTATUS(wait_status);
  }

 private:
  void AddFailOn(std::string_view value) {
    for (const std::string_view part : Split(value, ',')) {
      if (Lowercase(part) == "loss") {
        fail_on_loss_ = true;
        continue;
      }
      try {
        fail_on_level_ = std::min(fail_on_level_.value_or(Level::kFatal), kLevelNames.Parse(part));
      } catch (const UsageError& error) {
        Fail<UsageError>("{}, loss", error.what());
      }
    }
  }

  // A flag that may be repeated replaces the environment's values for it.
  void SettleOptions(const Places& places) {
    CheckCaptureFilter(filter_);
    for (const std::string& problem : environment_problems_) PrintNotice(problem);
    std::erase_if(options_.filter, [&](const FilterTerm& term) {
      return std::ranges::count(filter_, term.name, &FilterTerm::name) != 0;
    });
    options_.filter.insert(options_.filter.end(), filter_.begin(), filter_.end());
    if (!watch_.watches.empty()) options_.watch.watches = watch_.watches;
    if (!watch_.cursors.empty()) options_.watch.cursors = watch_.cursors;
    CheckCursors(options_.watch);
    if (!checks_.empty()) options_.probes.checks = checks_;
    options_.socket = places.socket();
    options_.address = places.address().value_or("");
    options_.launch = NewLaunchId();
  }

  // Waits until the store has the launch, and reports on it. Returns false if --fail-on hit or can't be
  // ruled out, or if --save failed.
  bool Conclude(const Places& places, LiveView& view, int wait_status) {
    try {
      std::optional<Client> client = Client::Connect(places.socket());
      if (!client) Fail("the daemon is gone");
      const std::vector<Run> runs = client->Ask<Run>(SettleRequest{options_.launch});
      view.Finish();
      SayHowItDied(wait_status);
      Report(*client, runs);
      const bool levels_pass = CheckLevels(*client, runs);
      if (levels_pass && view.has_skipped())
        PointOut("in case it was skipped:", *client, runs, Level::kError);
      const bool is_saved = Save(*client, runs);
      const bool is_delivered = Deliver(*client);
      return CheckLoss(runs) && levels_pass && is_saved && is_delivered;
    } catch (const Error& error) {
      const bool must_know = fail_on_level_ || fail_on_loss_;
      PrintNotice(
          fmt::format("records may be missing{}: {}", must_know ? ", so --fail-on fails" : "", error.what()));
      if (capture_) PrintNotice("--save: nothing was saved");
      return !must_know && !capture_;
    }
  }

  // A shell would have, but it only sees our exit status.
  void SayHowItDied(int wait_status) const {
    if (!WIFSIGNALED(wait_status) || WTERMSIG(wait_status) == SIGINT || WTERMSIG(wait_status) == SIGPIPE)
      return;
    PrintNotice(fmt::format("{} {}", program_.front(), DescribeExit(wait_status)));
  }

  void Report(Client& client, std::span<const Run> runs) {
    for (const Run& run : runs) {
      notices_.SayStored(run);
      notices_.SayGaps(run);
      if (run.state != RunState::kRunning) continue;
      PrintNotice(fmt::format("run {0}: goes on in process {1}; 'shaderlog tail --run {0}' follows it",
                              static_cast<uint64_t>(run.id), run.identity.pid));
    }
    if (std::ranges::all_of(runs, [](const Run& run) { return run.records + run.lost() == 0; })) {
      PrintNotice("no records: " + ExplainSilence(client, runs, options_.probes));
    }
  }

  bool Save(Client& client, std::span<const Run> runs) {
    if (!capture_) return true;
    try {
      if (runs.empty()) Fail("there is no run to save");
      SaveCapture(client, FilterForRuns(runs), *capture_);
      return true;
    } catch (const Error& error) {
      PrintNotice(fmt::format("--save: {}", error.what()));
      return false;
    }
  }

  bool Deliver(Client& client) {
    if (!handover_ || handover_->Finish(client, options_.launch) || !fail_on_loss_) return true;
    PrintNotice("--fail-on loss: the server doesn't have every record yet");
    return false;
  }

  bool CheckLevels(Client& client, std::span<const Run> runs) const {
    return !fail_on_level_ || !PointOut("--fail-on:", client, runs, *fail_on_level_);
  }

  bool CheckLoss(std::span<const Run> runs) const {
    const auto is_whole = [](const Run& run) {
      return run.lost() == 0 && (run.complete() || run.state == RunState::kRunning);
    };
    if (!fail_on_loss_ || std::ranges::all_of(runs, is_whole)) return true;
    PrintNotice("--fail-on loss: not every record is known to be stored");
    return false;
  }

  std::vector<std::string> environment_problems_;
  AgentOptions options_ = AgentOptions::FromEnvironment(environment_problems_);
  std::vector<FilterTerm> filter_;
  WatchOptions watch_;
  Checks checks_;
  bool quiet_ = false;
  std::optional<Level> fail_on_level_;
  bool fail_on_loss_ = false;
  std::optional<std::string> save_path_;
  std::optional<OutputFile> capture_;
  std::optional<Handover> handover_;
  std::vector<std::string> program_;
  RunNotices notices_;
};

}  // namespace

const SubcommandInfo kRunCommand{"run", "Run a program, capturing and showing what its shaders log",
                                 "shaderlog run -- ./app --its-own-flag\n"
                                 "shaderlog run --workgroup 0,0,0 --frame 100.. -- ./app\n"
                                 "shaderlog run --check all -- ./app\n"
                                 "shaderlog run --watch '0.1=append:weight=%f' -- ./wgpu-app\n"
                                 "shaderlog run --quiet --fail-on error --fail-on loss -- ctest",
                                 Make<RunCommand>};

}  // namespace shaderlog::cli
