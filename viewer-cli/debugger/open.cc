#include "viewer-cli/debugger/open.h"

#include <algorithm>
#include <set>

#include "lib/client/traces.h"
#include "lib/debugger/statement_filter.h"
#include "lib/debugger/stored_traces.h"
#include "lib/expression/binding.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/debugger/record.h"
#include "viewer-cli/render/analysis_results.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

using debugger::Recording;
using debugger::ThreadIndex;

// A finding or a printf.
struct LoggedBy {
  Invocation invocation;
  const Site* site = nullptr;
  std::vector<uint32_t> arguments;
};

client::RunContents FindRun(Client& client, const std::vector<FilterTerm>& filter) {
  std::vector<client::RunContents> runs = client::AllRunContents(client, debugger::WholeInvocations(filter));
  if (runs.empty()) Fail("there is no run; 'shaderlog debug -- PROGRAM' records one");
  if (runs.size() > 1) Fail<UsageError>("--run: it names {} runs, and this reads one", runs.size());
  return std::move(runs.front());
}

// Returns the best of the records that the filter selects: a finding before a printf, and then a traced one.
std::optional<LoggedBy> FindRecord(Client& client, const client::RunContents& run,
                                   std::vector<FilterTerm> filter, const Recording& recording) {
  if (std::ranges::none_of(filter, debugger::TestsRecords)) return std::nullopt;
  if (std::ranges::count(filter, "site", &FilterTerm::name) == 0) {
    const std::vector<FilterTerm> sites = client::FilterForSites(run.definitions, false);
    if (sites.empty()) return std::nullopt;
    filter.insert(filter.end(), sites.begin(), sites.end());
  }
  for (const std::string& condition : Filter::Parse(filter).conditions) {
    const Expression expression = Expression::Parse(condition);
    MeaningCheck check(expression);
    check.AddSites(run.definitions);
    if (!check.passed()) return std::nullopt;  // It may be about variables.
  }
  std::set<std::pair<std::optional<uint64_t>, uint64_t>> traced;
  for (ThreadIndex thread = 0; thread < recording.chosen(); ++thread)
    traced.emplace(recording.trace(thread).invocation.dispatch, recording.trace(thread).invocation.key);
  std::optional<LoggedBy> best;
  int best_rank = -1;
  client::ForEachRecord(client, run, filter, [&](const client::TracedStep& record) {
    const Section& section = record.section;
    const int rank = (record.site.check() ? 2 : 0) +
                     (traced.contains({section.origin.dispatch, record.invocation}) ? 1 : 0);
    if (record.site.step() != nullptr || rank <= best_rank) return;
    best_rank = rank;
    best = {{section.origin.dispatch, section.stage, section.grid, record.invocation},
            &record.site,
            {record.arguments.begin(), record.arguments.end()}};
  });
  return best;
}

std::vector<FilterTerm> FilterFor(const LoggedBy& record, const Definitions& definitions) {
  std::vector<FilterTerm> filter;
  const InvocationIds ids = record.invocation.ids();
  if (record.invocation.dispatch) filter.push_back({"dispatch", std::to_string(*record.invocation.dispatch)});
  // A race needs the other thread too.
  if (ids.workgroup && record.site->check() == Check::kRaces) {
    filter.push_back({"workgroup", TextOf(*ids.workgroup)});
  } else if (ids.pixel) {
    filter.push_back({"pixel", fmt::format("{},{}", (*ids.pixel)[0], (*ids.pixel)[1])});
  } else if (ids.thread || ids.vertex) {
    filter.push_back({"thread", std::to_string(ids.thread ? *ids.thread : *ids.vertex)});
  }
  const Shader& shader = definitions.shader(record.site->shader);
  if (shader.has_module()) filter.push_back({"shader", shader.HashText().substr(0, 8)});
  return filter;
}

// In a new trace, the record may come from another dispatch, or not at all.
bool GoToRecord(Opened& opened, const LoggedBy& record, bool is_new) {
  const Recording& recording = *opened.recording;
  for (ThreadIndex thread = 0; thread < recording.chosen(); ++thread) {
    const debugger::Trace& trace = recording.trace(thread);
    if (trace.shader != record.site->shader || trace.invocation.key != record.invocation.key ||
        (!is_new && trace.invocation.dispatch != record.invocation.dispatch))
      continue;
    opened.thread = thread;
    for (const debugger::PlacedMessage& placed : recording.ReplayOf(thread).messages()) {
      const debugger::Message& message = *placed.message;
      if (message.site->source != record.site->source || message.site->check() != record.site->check() ||
          (!is_new && message.arguments != record.arguments))
        continue;
      opened.moment = placed.moment;
      opened.message = &message;
      return true;
    }
    if (trace.invocation.stage != Stage::kFragment) return true;
  }
  return false;
}

bool GoToStatement(Opened& opened, const std::vector<FilterTerm>& filter) {
  Recording& recording = *opened.recording;
  const debugger::StatementFilter statements(filter, recording);
  const bool has_condition = std::ranges::count(filter, "where", &FilterTerm::name) != 0;
  for (opened.thread = 0; opened.thread < recording.chosen(); ++opened.thread) {
    if (statements.passes_all()) return true;
    const debugger::Replay& replay = recording.ReplayOf(opened.thread);
    for (size_t statement = 0; statement < replay.statements().size(); ++statement) {
      if (!statements.Passes(replay, statement)) continue;
      opened.moment = has_condition ? replay.EndOf(statement) : replay.statements()[statement].begin;
      return true;
    }
    recording.Forget(opened.thread);
  }
  return false;
}

}  // namespace

Opened OpenRecording(const client::Endpoints& endpoints, const std::vector<FilterTerm>& filter,
                     bool recreates_swapchain) {
  Filter::Parse(filter);
  Client client = ConnectOrLaunch(endpoints);
  const client::RunContents run = FindRun(client, filter);
  Opened opened{LoadRecording(client, run, filter, debugger::Neighbours::kLoad)};
  if (opened.recording->chosen() == 0 && !opened.recording->caveats().empty())
    Fail("{}", opened.recording->caveats().front());
  const std::optional<LoggedBy> record = FindRecord(client, run, filter, *opened.recording);

  if (record ? !GoToRecord(opened, *record, false) : opened.recording->chosen() == 0) {
    const std::vector<FilterTerm> wanted = record ? FilterFor(*record, run.definitions) : filter;
    Checks checks;
    if (record && record->site->check()) checks.Add(*record->site->check());
    const std::string remedy = fmt::format("'{}' records it, with the program's own arguments",
                                           CommandToRecord(run.run, wanted, checks));
    if (run.run.state != RunState::kRunning || endpoints.address())
      Fail("run {} has no trace of that invocation; {}", static_cast<uint64_t>(run.run.id), remedy);
    try {
      opened = {RecordRunning(client, run.run, wanted, checks, recreates_swapchain)};
    } catch (const Error& error) {
      Fail("the program gave no trace: {}; {}", error.what(), remedy);
    }
    if (opened.recording->chosen() == 0) Fail("{}", Join(opened.recording->caveats(), "; "));
    if (record) GoToRecord(opened, *record, true);
  }
  if (!record && !GoToStatement(opened, filter))
    Fail("no statement of the {} matches", Counted(opened.recording->chosen(), "traced invocation"));
  RunNotices().PrintGaps(opened.recording->run(), Interest::InTraces(filter));
  for (const std::string& caveat : opened.recording->caveats()) PrintNotice(caveat);
  return opened;
}

}  // namespace shaderlog::cli
