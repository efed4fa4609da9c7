#include "viewer-cli/debugger/record.h"

#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "lib/config/launch_report.h"
#include "lib/debugger/stored_traces.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/launch/agent_environment.h"
#include "viewer-cli/launch/no_records.h"
#include "viewer-cli/launch/settle.h"
#include "viewer-cli/launch/slow_compiles.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

constexpr std::chrono::seconds kTraceTimeout{10};
constexpr std::chrono::milliseconds kPollInterval{100};

// Keeps the terms that choose invocations, and that an agent can apply.
std::vector<FilterTerm> CaptureTermsOf(std::vector<FilterTerm> filter) {
  std::erase_if(filter, [](const FilterTerm& term) {
    return debugger::TestsRecords(term) || term.value == "last" ||
           !std::ranges::find(FilterKinds(), term.name, &FilterKind::name)->can_steer_capture;
  });
  return filter;
}

std::string QuotedForShell(std::string_view word) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view(",._/:").find(c) != std::string_view::npos;
  };
  return std::ranges::all_of(word, is_plain) ? std::string(word)
                                             : "'" + Join(Split(word, '\''), R"('\'')") + "'";
}

bool HasSteps(const client::RunContents& contents) {
  return std::ranges::any_of(contents.definitions.sites(), [&](const auto& site) {
    return site->step() != nullptr && contents.usage.RecordsOf(site->id) != 0;
  });
}

// Returns null until the submits that have such traces are stored whole.
std::unique_ptr<debugger::Recording> LoadIfDrained(Client& client, const std::vector<FilterTerm>& filter) {
  client::RunContents contents;
  client::ForEachRunContents(client, filter, [&](const client::RunContents& found) { contents = found; });
  if (!HasSteps(contents)) return nullptr;
  std::unique_ptr<debugger::Recording> recording =
      LoadRecording(client, contents, filter, debugger::Neighbours::kLeaveOut);
  const auto is_whole = [&](const debugger::Trace& trace) {
    return trace.origin.submit.value_or(0) < contents.run.counters.drained_submits;
  };
  return std::ranges::all_of(recording->traces(), is_whole) || contents.run.state != RunState::kRunning
             ? std::move(recording)
             : nullptr;
}

// Returns the change that undoes one which added `added`, and was answered with `answer`.
FilterChange UndoOf(const Run& before, const Probes& added, const FilterChange& answer,
                    bool recreates_swapchain) {
  const CapturePeriod capture = CapturePeriods(before).back();
  Probes probes = answer.probes.value_or(ProbeChange()).probes;
  probes.trace = false;
  for (const Check check : added.checks.List()) probes.checks.Remove(check);
  for (const FilterChange& change : before.filter_changes) {
    if (change.probes) probes = change.probes->probes;
  }
  return {
      .mode = capture.mode,
      .filter = capture.filter,
      .probes = ProbeChange{.probes = probes, .clears = true, .recreates_swapchain = recreates_swapchain}};
}

}  // namespace

std::vector<FilterTerm> RecordProgram(const client::Endpoints& endpoints,
                                      const std::vector<std::string>& program, std::vector<FilterTerm> filter,
                                      const Checks& checks, const SpawnOptions& streams) {
  endpoints.RequireLocal("debug -- PROGRAM");
  if (std::ranges::count(filter, "run", &FilterTerm::name) != 0)
    Fail<UsageError>("give --run or a program, but not both");
  filter = WithNextFrame(std::move(filter), 0);
  Filter::Parse(filter);
  std::vector<std::string> problems;
  AgentOptions options = AgentOptions::FromEnvironment(problems);
  for (const std::string& problem : problems) PrintNotice(problem);
  options.filter = CaptureTermsOf(filter);
  options.starts_off = options.no_modules = false;
  options.probes.trace = true;
  options.probes.checks.Add(checks);
  options.socket = endpoints.socket();
  options.launch = NewLaunchId();

  Client client = ConnectOrLaunch(endpoints);
  const LaunchReportFile report(options.socket);
  EnableAgent(options, report.path());
  ShowUntilNextOutput("recording until the program ends; Ctrl-C ends it");
  const SlowCompilePrinter slow_compiles(report);
  const ProgramEnd end = Supervise(program, streams);
  const std::vector<Run> runs = SettleRuns(client, options.launch, end);
  if (end.wait_status != 0) PrintNotice(fmt::format("{} {}", program.front(), DescribeExit(end.wait_status)));

  std::optional<Run> traced;
  if (!runs.empty()) {
    client::ForEachRunContents(client, FilterForRuns(runs), [&](const client::RunContents& contents) {
      if (!traced && HasSteps(contents)) traced = contents.run;
    });
  }
  if (!traced) {
    for (const Run& run : runs) RunNotices().PrintStored(run);
    Fail("nothing was traced: {}", ExplainNoRecords(client, runs, options.probes, report.Read()));
  }
  PrintNotice(fmt::format("stored as run {}", static_cast<uint64_t>(traced->id)));
  filter.push_back(FilterForRuns({&*traced, 1}).front());
  return filter;
}

std::unique_ptr<debugger::Recording> RecordRunning(Client& client, const Run& run,
                                                   std::vector<FilterTerm> filter, const Checks& checks,
                                                   bool recreates_swapchain) {
  filter = CaptureTermsOf(std::move(filter));
  // The commands that the user named are past.
  std::erase_if(filter, [](const FilterTerm& term) {
    return term.name == "dispatch" || term.name == "submit" || term.name == "frame";
  });
  const std::vector<FilterTerm> only_run = FilterForRuns({&run, 1});
  const Probes probes{.trace = true, .checks = checks};
  PrintNotice(fmt::format("run {} has no such trace; asking the program for a new one",
                          static_cast<uint64_t>(run.id)));
  const FilterChange answer =
      client
          .AskOne<Run>(FilterChangeRequest{
              only_run,
              {.filter = filter,
               .probes = ProbeChange{.probes = probes, .recreates_swapchain = recreates_swapchain}}})
          .filter_changes.back();

  std::string problem = answer.probes.value_or(ProbeChange()).problem;
  filter.insert(filter.end(), {only_run.front(), {"submit", fmt::format("{}..", answer.submit)}});
  std::unique_ptr<debugger::Recording> recording;
  for (const auto deadline = Clock::now() + kTraceTimeout; problem.empty() && !recording;) {
    std::this_thread::sleep_for(kPollInterval);
    recording = LoadIfDrained(client, filter);
    if (!recording && Clock::now() > deadline)
      problem = fmt::format("no such invocation ran within {} s", kTraceTimeout.count());
  }
  try {
    client.Ask<Run>(FilterChangeRequest{only_run, UndoOf(run, probes, answer, recreates_swapchain)});
  } catch (const Error& error) {
    PrintNotice(fmt::format("the program may still be tracing: {}", error.what()));
  }
  if (!recording) Fail("{}", problem);
  return recording;
}

std::string CommandToRecord(const Run& run, std::vector<FilterTerm> filter, const Checks& checks) {
  std::string command = "shaderlog run --trace";
  if (!checks.empty()) command += " --check " + checks.Text();
  for (const FilterTerm& term : CaptureTermsOf(std::move(filter)))
    command += fmt::format(" --{} {}", term.name, QuotedForShell(term.value));
  return fmt::format("{} -- {}", command, QuotedForShell(run.identity.program));
}

}  // namespace shaderlog::cli
