#include "lib/base/process.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/run_state.h"

namespace shaderlog::cli {
namespace {

std::vector<RawJson> NoticesAsJson(const Run& run) {
  std::vector<RawJson> objects;
  for (const std::vector<Notice>& notices : {run.notices, LossNotices(run)}) {
    for (const Notice& notice : notices) {
      JsonObject object;
      object.Add("kind", notice.kind).Add("text", notice.text);
      objects.push_back(object.Finish());
    }
  }
  return objects;
}

std::vector<RawJson> FiltersAsJson(const Run& run) {
  std::vector<FilterChange> changes{{.time = run.identity.started, .filter = run.identity.filter}};
  changes.insert(changes.end(), run.filter_changes.begin(), run.filter_changes.end());
  std::vector<RawJson> objects;
  for (const FilterChange& change : changes) {
    JsonObject object;
    object.Add("submit", change.submit).Add("time", FormatTime(change.time));
    object.AddUnlessEmpty("filter", DescribeFilter(change.filter));
    if (change.mode == FilterChange::Mode::kOff) object.Add("off", true);
    if (change.mode == FilterChange::Mode::kForgotten) object.Add("forgotten", true);
    if (change.probes) object.Add("probes", change.probes->probes.Text());
    objects.push_back(object.Finish());
  }
  return objects;
}

RawJson AsJson(const Run& run) {
  const RunIdentity& identity = run.identity;
  JsonObject lost;
  lost.Add("gpu", run.lost_on_gpu()).Add("agent", run.counters.lost_agent).Add("daemon", run.lost_daemon);
  JsonObject object;
  object.Add("run", run.id)
      .AddUnlessEmpty("host", identity.host)
      .Add("pid", identity.pid)
      .Add("program", identity.program)
      .Add("device", identity.device)
      .Add("driver", identity.driver)
      .Add("state", kRunStateNames[run.state])
      .AddUnlessEmpty("signal", run.signal == 0 ? "" : SignalName(static_cast<int>(run.signal)))
      .Add("started", FormatTime(identity.started))
      .Add("frames", run.counters.frames)
      .Add("submits", run.counters.submits)
      .Add("dispatches", run.counters.dispatches)
      .Add("records", run.records)
      .Add("lost", lost.Finish())
      .AddUnlessEmpty("lost_text_bytes", run.counters.lost_text_bytes)
      .Add("evicted", run.evicted)
      .Add("complete", run.complete())
      .AddUnlessEmpty("filter", DescribeFilter(identity.filter))
      .Add("notices", NoticesAsJson(run));
  if (!run.filter_changes.empty()) object.Add("filters", FiltersAsJson(run));
  return object.Finish();
}

std::vector<std::string> AsCells(const Run& run, bool for_terminal) {
  const bool lost_more = run.state != RunState::kRunning && !run.complete();
  return {IdText(run.id),
          LocalTime(run.identity.started),
          run.identity.host,
          run.identity.program,
          IdText(run.identity.pid),
          for_terminal ? DescribeState(run) : std::string(kRunStateNames[run.state]),
          Grouped(run.counters.dispatches),
          Grouped(run.records),
          Grouped(run.lost()) + (lost_more ? "+?" : ""),
          Grouped(run.evicted),
          run.identity.device};
}

class RunsCommand : public ListingCommand {
 public:
  Syntax Declare() override {
    std::vector<Flag> flags = FormFlags();
    flags.push_back(FilterFlag("run", terms_));
    return {std::move(flags)};
  }

 private:
  std::vector<Column> Columns() const override {
    return {{"RUN", Column::kNumber},
            {"STARTED"},
            {"HOST", Column::kText, Column::kOptional},
            {"PROGRAM"},
            {"PID", Column::kNumber, Column::kOptional},
            {"STATE"},
            {"DISPATCHES", Column::kNumber, Column::kOptional},
            {"RECORDS", Column::kNumber},
            {"LOST", Column::kNumber},
            {"EVICTED", Column::kNumber, Column::kOptional},
            {"DEVICE", Column::kText, Column::kOptional}};
  }

  std::string_view FieldNames() const override {
    return "run host pid program device driver state signal started frames submits dispatches records "
           "lost lost_text_bytes evicted complete filter notices filters";
  }

  void List(Client& client, Listing& listing) override {
    client.Send(ListRequest{ListRequest::kRuns, terms_});
    while (const std::optional<Reply> reply = client.Next()) {
      const auto* run = std::get_if<Run>(&*reply);
      if (run == nullptr) continue;
      if (json_) {
        listing.Add(AsJson(*run));
      } else {
        listing.Add(AsCells(*run, listing.is_on_terminal()));
      }
    }
  }
};

}  // namespace

const SubcommandInfo kRunsCommand{
    "runs",
    "List the runs, oldest first",
    "shaderlog runs\n"
    "shaderlog runs --run last -o json",
    Make<RunsCommand>,
    "Lists the stored runs. A run is one process's use of one Vulkan device. A row says how the run "
    "ended, how many records it logged, and how many were lost. The JSON form adds the run's notices and "
    "capture filters.",
    Paging::kOn};

}  // namespace shaderlog::cli
