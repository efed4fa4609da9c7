#include <sys/wait.h>

#include <algorithm>
#include <cerrno>

#include "lib/base/process.h"
#include "lib/client/relay.h"
#include "lib/config/launch_report.h"
#include "lib/expression/logpoint.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/export.h"
#include "viewer-cli/commands/stored_shaders.h"
#include "viewer-cli/common/check_names.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/common/installation.h"
#include "viewer-cli/launch/agent_environment.h"
#include "viewer-cli/launch/live_view.h"
#include "viewer-cli/launch/no_records.h"
#include "viewer-cli/launch/settle.h"
#include "viewer-cli/launch/slow_compiles.h"
#include "viewer-cli/launch/supervisor.h"
#include "viewer-cli/launch/triage.h"
#include "viewer-cli/launch/uncaptured.h"
#include "viewer-cli/outputs/overview.h"
#include "viewer-cli/outputs/stored_outputs.h"

namespace shaderlog::cli {
namespace {

// The exit statuses that a shell gives for these cases.
constexpr int kNotExecutable = 126, kNotFound = 127, kKilledBySignal = 128;

// Returns nothing if the daemon doesn't answer. The program can start all the same, since a suspended daemon
// may resume and the agent waits for it.
std::optional<Client> ConnectUnlessStuck(const Endpoints& endpoints) {
  try {
    return ConnectOrLaunch(endpoints);
  } catch (const client::Unresponsive& error) {
    PrintNotice(fmt::format("{} Starting the program all the same", error.what()));
    return std::nullopt;
  }
}

// If the runs have records of `level` or above, prints how many and how to see them, and returns true.
bool PrintCountAtLevel(std::string_view opening, Client& client, std::span<const Run> runs, Level level) {
  if (runs.empty()) return false;
  std::vector<FilterTerm> filter = FilterForRuns(runs);
  filter.push_back({"level", std::string(kLevelNames[level])});
  const uint64_t records = CountApartFromOutputs(client, filter);
  if (records == 0) return false;
  PrintNotice(fmt::format("{} {} at level {} or above; see 'shaderlog query {}'", opening,
                          Counted(records, "record"), kLevelNames[level], DescribeFilter(filter)));
  return true;
}

// Returns the ids as --run takes them: "3..5,8".
std::string ListRunIds(std::span<const Run> runs) {
  std::vector<Interval> ranges;
  for (const Run& run : runs) {
    const auto id = static_cast<uint64_t>(run.id);
    if (ranges.empty() || ranges.back().last + 1 != id) ranges.push_back({id, id});
    ranges.back().last = id;
  }
  std::vector<std::string> parts;
  parts.reserve(ranges.size());
  for (const auto& [first, last] : ranges)
    parts.push_back(first == last ? std::to_string(first) : fmt::format("{}..{}", first, last));
  return Join(parts, ",");
}

class RunCommand : public Subcommand {
 public:
  Syntax Declare() override {
    std::vector<Flag> flags{
        Switch("-q,--quiet", "Show notices only, not records", quiet_),
        Switch("--no-skip", "Show every record, even if stderr falls behind", no_skip_),
        {"--fail-on", "LEVEL|loss|findings",
         "Turn exit status 0 into 1 on a record of this level or above, on loss, or on a check's finding "
         "above info; with any, also if anything went uncaptured",
         [this](const std::string& value) { AddFailOn(value); }, "Options", /*is_list=*/true},
        Switch("--allow-uncaptured", "Let --fail-on judge only what was captured", allow_uncaptured_),
        {"--save", "FILE", "Afterwards, export the program's runs to this file",
         [this](const std::string& value) { save_path_ = value; }},
        Switch("--no-modules", "Don't store the shaders' SPIR-V, which can hold source code",
               options_.no_modules),
        {"--buffer-size", "SIZE",
         fmt::format("Log memory for each device (default: {})",
                     FormatSize(AgentOptions::kDefaultBufferBytes)),
         [this](const std::string& value) { options_.buffer_bytes = ParseBufferSize(value); }},
        {"--on-full", "wait|drop", "When the daemon lags, slow the program (the default) or drop records",
         [this](const std::string& value) { options_.on_full = kOnFullNames.Parse(value); }},
        Switch("--off", "Capture nothing until 'shaderlog set' says what", off_),
        Switch("--callback", "Also hand messages to the program's debug callbacks", options_.callback),
        {"--hide-extension", "NAME|unsupported", "Don't offer the program this device extension",
         [this](const std::string& value) {
           std::ranges::move(ParseExtensions(value), std::back_inserter(options_.hidden_extensions));
         },
         "Options", /*is_list=*/true},
        {"--print", "LOGPOINT", "Log values with no edit: 'FILE:LINE [VALUE, ...] [if CONDITION]'",
         [this](const std::string& value) { AddLogpoint(logpoints_, value); }},
        Switch("--trace",
               "Record every instruction of the filtered invocations (default: each shader's first)",
               options_.probes.trace),
        {"--check", "bounds,nan,races,hazards,uninit,integers,uniformity,loops,overflow|all",
         "Look for these bugs, and log each finding",
         [this](const std::string& value) { checks_.Add(value); }},
        {"--suppress", "FILE", "Drop the findings that it lists; 'findings --suppressions' writes one",
         [this](const std::string& value) { suppressions_.Add(value); }},
        {"--max-rounds", "N",
         fmt::format("Let 'loops' leave a loop after N rounds (default: {})", kDefaultMaxRounds),
         [this](const std::string& value) { options_.max_rounds = ParseLimit(value); }},
        {"--max-findings", "N",
         fmt::format("Keep N findings of each site in each dispatch (default: {})", kDefaultMaxFindings),
         [this](const std::string& value) { options_.max_findings = ParseLimit(value); }},
        Switch("--outputs", "Summarise the buffers that each dispatch wrote, which serialises dispatches",
               options_.outputs),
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

  int Execute(const Endpoints& endpoints) override {
    if (program_.empty()) Fail<UsageError>("the program is missing, as in 'shaderlog run -- ./app'");
    CompleteOptions(endpoints);
    LayerFolder();  // Fails before a daemon is launched for nothing.
    if (save_path_ == "-") Fail<UsageError>("--save: stdout is the program's; name a file");
    if (save_path_) capture_.emplace(*save_path_);
    if (endpoints.address()) handoff_.emplace(*endpoints.address());
    std::optional<Client> client = ConnectUnlessStuck(endpoints.Local());
    if (client) client->CheckUnderstood(FilterChangeRequest{.change = {.filter = options_.filter}});
    if (client) CheckDaemonKnowsChecks(*client);
    if (client && handoff_) handoff_->CheckLink(*client);
    // If this command is itself under `run`, the program's runs won't be part of that launch.
    ReportToLaunch(has_fail_on() ? LaunchEvent::kJudgedApart : LaunchEvent::kUncaptured, {},
                   "it is another 'shaderlog run', which keeps its runs to itself");
    CreateReportFile();
    EnableAgent(options_, report_file_ ? report_file_->path() : "");
    LiveView view(endpoints.socket(), std::move(client), options_.launch, quiet_, !no_skip_, notices_);

    ProgramEnd end;
    try {
      std::optional<SlowCompilePrinter> slow_compiles;
      if (report_file_) slow_compiles.emplace(*report_file_);
      end = Supervise(program_);
    } catch (const SystemError& error) {
      PrintNotice(error.what());
      return error.code() == ENOENT ? kNotFound : kNotExecutable;
    }
    const bool passed = Conclude(endpoints, view, end);
    const int wait_status = end.wait_status;
    if (WIFSIGNALED(wait_status)) return kKilledBySignal + WTERMSIG(wait_status);
    return WEXITSTATUS(wait_status) == 0 && !passed ? 1 : WEXITSTATUS(wait_status);
  }

 private:
  void AddFailOn(std::string_view value) {
    for (const std::string_view part : Split(value, ',')) {
      if (Lowercase(Trim(part)) == "loss") {
        fail_on_loss_ = true;
        continue;
      }
      if (Lowercase(Trim(part)) == "findings") {
        fail_on_findings_ = true;
        continue;
      }
      try {
        fail_on_level_ = std::min(fail_on_level_.value_or(Level::kFatal), kLevelNames.Parse(part));
      } catch (const UsageError& error) {
        Fail<UsageError>("{}, loss, findings", error.what());
      }
    }
  }

  // Completes the agent's options from the flags. A repeatable flag replaces all the environment's values for
  // it.
  void CompleteOptions(const Endpoints& endpoints) {
    filter_ = WithNextFrame(std::move(filter_), 0);
    CheckCaptureFilter(filter_);
    if (off_ && !filter_.empty())
      Fail<UsageError>("--off captures nothing; give the filters to 'shaderlog set'");
    if (off_ || !filter_.empty()) options_.starts_off = off_;
    for (const std::string& problem : environment_problems_) PrintNotice(problem);
    std::erase_if(options_.filter, [&](const FilterTerm& term) {
      return std::ranges::count(filter_, term.name, &FilterTerm::name) != 0;
    });
    options_.filter.insert(options_.filter.end(), filter_.begin(), filter_.end());
    if (!watch_.watches.empty()) options_.watch.watches = watch_.watches;
    if (!watch_.cursors.empty()) options_.watch.cursors = watch_.cursors;
    CheckCursors(options_.watch);
    if (!checks_.empty()) options_.probes.checks = checks_;
    if (fail_on_findings_ && options_.probes.checks.empty()) options_.probes.checks.Add("all");
    if (!suppressions_.empty()) options_.suppressions = suppressions_.Text();
    if (!logpoints_.empty()) options_.probes.logpoints = logpoints_;
    options_.socket = endpoints.socket();
    options_.address = endpoints.address().value_or("");
    options_.launch = NewLaunchId();
  }

  bool has_fail_on() const { return fail_on_level_ || fail_on_loss_ || fail_on_findings_; }
  bool must_capture_all() const { return has_fail_on() && !allow_uncaptured_; }

  // An earlier daemon stores the findings of later checks as plain records, which have only their levels.
  void CheckDaemonKnowsChecks(const Client& client) const {
    const std::vector<Check> checks = options_.probes.checks.List();
    if (checks.empty() || checks.back() <= kLastOriginalCheck) return;
    try {
      client.CheckUnderstood(FilterChangeRequest{.change = {.probes = ProbeChange{options_.probes}}});
    } catch (const Error& error) {
      if (fail_on_findings_) throw;
      PrintNotice(fmt::format("'findings' will leave some checks out: {}", error.what()));
    }
  }

  void CreateReportFile() {
    try {
      report_file_.emplace(options_.socket);
    } catch (const Error& error) {
      if (must_capture_all()) Fail("--fail-on couldn't tell what goes uncaptured: {}", error.what());
      PrintNotice(fmt::format("what goes uncaptured may go unmentioned: {}", error.what()));
    }
  }

  // Waits until the store has the launch's runs, and reports on them. Returns false if a --fail-on condition
  // holds or can't be ruled out, or if --save failed.
  bool Conclude(const Endpoints& endpoints, LiveView& view, const ProgramEnd& end) {
    try {
      std::optional<Client> client = Connect(endpoints.socket());
      if (!client) Fail("the daemon is gone");
      const std::vector<Run> runs = SettleRuns(*client, options_.launch, end);
      const LaunchReport report = report_file_ ? report_file_->Read() : LaunchReport();
      view.Finish();
      PrintFatalSignal(end.wait_status);
      const Triage triage(*client, runs);
      Report(*client, runs, report, triage);
      const bool findings_pass = CheckFindings(triage);
      const bool levels_pass = CheckLevels(*client, runs);
      if (levels_pass && view.has_skipped())
        PrintCountAtLevel("in case it was skipped:", *client, runs, Level::kError);
      const bool is_saved = Save(*client, runs);
      const bool is_delivered = Deliver(*client);
      const bool loss_passes = CheckLoss(runs);
      const bool coverage_passes = CheckCoverage(runs, report);
      return coverage_passes && loss_passes && findings_pass && levels_pass && is_saved && is_delivered;
    } catch (const Error& error) {
      PrintNotice(fmt::format("records may be missing{}: {}", has_fail_on() ? ", so --fail-on fails" : "",
                              error.what()));
      if (capture_) PrintNotice("--save: nothing was saved");
      return !has_fail_on() && !capture_;
    }
  }

  // Reports a fatal signal as a shell would. The shell itself sees only this process's exit status.
  void PrintFatalSignal(int wait_status) const {
    if (!WIFSIGNALED(wait_status) || WTERMSIG(wait_status) == SIGINT || WTERMSIG(wait_status) == SIGPIPE)
      return;
    PrintNotice(fmt::format("{} {}", program_.front(), DescribeExit(wait_status)));
  }

  void Report(Client& client, std::span<const Run> runs, const LaunchReport& report, const Triage& triage) {
    for (const Run& run : runs) {
      notices_.PrintStored(run);
      notices_.PrintGaps(run);
      if (run.state != RunState::kRunning) continue;
      PrintNotice(fmt::format("run {0}: goes on in process {1}; 'shaderlog tail --run {0}' follows it",
                              static_cast<uint64_t>(run.id), run.identity.pid));
    }
    for (const Uncaptured& uncaptured : FindUncaptured(runs, report)) {
      if (!uncaptured.is_notice) PrintNotice(uncaptured.Text());
    }
    CheckNames(client, runs, options_.filter);
    PrintLogpointMisses(client, runs, options_.probes.logpoints);
    if (!runs.empty())
      PrintNotice(fmt::format("stored as {} {}", runs.size() == 1 ? "run" : "runs", ListRunIds(runs)));
    for (const Run& run : options_.outputs ? runs : std::span<const Run>())
      PrintOutputsOverview(client, run.id);
    triage.PrintSites();
    if (!suppressions_.empty()) suppressions_.PrintOutcome(runs);
    const bool is_clean = triage.is_checked() && triage.faults() == 0;
    const bool wants_only_outputs = options_.outputs && options_.probes == Probes() && !runs.empty();
    if (!wants_only_outputs &&
        std::ranges::all_of(runs, [](const Run& run) { return run.records + run.lost() == 0; })) {
      PrintNotice("no records: " +
                  ExplainNoRecords(client, runs, options_.probes, report, triage.coverage()));
    } else if (is_clean) {
      PrintNotice(triage.DescribeClean());
    }
    if (!is_clean) return;
    for (const std::string& line : triage.coverage().Describe()) PrintNotice("  " + line);
  }

  bool CheckFindings(const Triage& triage) const {
    if (!fail_on_findings_ || triage.faults() == 0) return true;
    PrintNotice(
        fmt::format("--fail-on findings: {} at level warn or above", Counted(triage.faults(), "site")));
    return false;
  }

  bool Save(Client& client, std::span<const Run> runs) {
    if (!capture_) return true;
    try {
      if (runs.empty()) Fail("there is no run to save");
      SaveCapture(client, {FilterForRuns(runs)}, *capture_);
      return true;
    } catch (const Error& error) {
      PrintNotice(fmt::format("--save: {}", error.what()));
      return false;
    }
  }

  bool Deliver(Client& client) {
    if (!handoff_) return true;
    const bool is_delivered = handoff_->AwaitDelivery(client, options_.launch);
    if (is_delivered || !fail_on_loss_) return true;
    PrintNotice("--fail-on loss: the server doesn't have every record yet");
    return false;
  }

  bool CheckLevels(Client& client, std::span<const Run> runs) const {
    return !fail_on_level_ || !PrintCountAtLevel("--fail-on:", client, runs, *fail_on_level_);
  }

  // Returns the reasons why the stored records may not be all that --fail-on should have judged.
  std::vector<std::string> FindUnjudged(std::span<const Run> runs, const LaunchReport& report) const {
    std::vector<std::string> reasons;
    for (const Uncaptured& uncaptured : FindUncaptured(runs, report)) reasons.push_back(uncaptured.Text());
    if (runs.empty() && reasons.empty() && !report.Has(LaunchEvent::kJudgedApart))
      reasons.push_back(ExplainNoDevice(report));
    for (const Run& run : runs) {
      const auto id = static_cast<uint64_t>(run.id);
      if (run.state == RunState::kRunning)
        reasons.push_back(
            fmt::format("run {} is still going; have the program wait for process {}", id, run.identity.pid));
      if (run.lost() != 0 && fail_on_findings_)
        reasons.push_back(
            fmt::format("run {} lost {}, which may hide findings", id, Counted(run.lost(), "record")));
      if (run.evicted != 0 && (fail_on_level_ || fail_on_findings_))
        reasons.push_back(fmt::format("run {} had {} evicted", id, Counted(run.evicted, "record")));
    }
    return reasons;
  }

  bool CheckCoverage(std::span<const Run> runs, const LaunchReport& report) const {
    if (!must_capture_all()) return true;
    const std::vector<std::string> reasons = FindUnjudged(runs, report);
    if (reasons.empty()) return true;
    const std::string others =
        reasons.size() == 1 ? "" : fmt::format(" (and {} above)", Counted(reasons.size() - 1, "more reason"));
    PrintNotice(
        fmt::format("--fail-on: not everything could be judged: {}{}; --allow-uncaptured accepts that",
                    reasons.front(), others));
    return false;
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
  bool off_ = false;
  WatchOptions watch_;
  Checks checks_;
  std::vector<std::string> logpoints_;
  bool quiet_ = false;
  bool no_skip_ = false;
  std::optional<Level> fail_on_level_;
  bool fail_on_loss_ = false;
  bool fail_on_findings_ = false;
  SuppressionFiles suppressions_;
  bool allow_uncaptured_ = false;
  std::optional<LaunchReportFile> report_file_;
  std::optional<std::string> save_path_;
  std::optional<OutputFile> capture_;
  std::optional<client::RelayHandoff> handoff_;
  std::vector<std::string> program_;
  RunNotices notices_;
};

}  // namespace

const SubcommandInfo kRunCommand{
    "run", "Run a program, capturing and showing what its shaders log",
    "shaderlog run -- ./app --its-own-flag\n"
    "shaderlog run --workgroup 0,0,0 --frame 100.. -- ./app\n"
    "shaderlog run --check all --fail-on findings --suppress known.supp -- ./app\n"
    "shaderlog run --print 'blur.comp:14 weight if isnan(weight)' -- ./app\n"
    "shaderlog run --outputs -- ./app\n"
    "shaderlog run --watch '0.1=append:weight=%f' -- ./wgpu-app\n"
    "shaderlog run --quiet --fail-on error --fail-on loss -- ctest",
    Make<RunCommand>,
    "Starts PROGRAM with shaderlog's Vulkan layer on, and stores what its shaders log. Each device that "
    "the program or its children use makes one run. Records and notices appear on stderr as they come, "
    "and the program keeps its stdin and stdout. Filters choose what is captured, until 'shaderlog set' "
    "changes that.\n"
    "The exit status is the program's, or 128 + N if signal N killed it. --fail-on, or a --save that "
    "fails, turns 0 into 1."};

}  // namespace shaderlog::cli
