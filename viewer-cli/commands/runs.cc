#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"
#include "viewer-cli/common/flags.h"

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

std::vector<std::string> AsCells(const Run& run) {
  const bool lost_more = run.state != RunState::kRunning && !run.complete();
  return {IdText(run.id),
          LocalTime(run.identity.started),
          run.identity.host,
          run.identity.program,
          IdText(run.identity.pid),
          std::string(kRunStateNames[run.state]),
          Grouped(run.counters.dispatches),
          Grouped(run.records),
          Grouped(run.lost()) + (lost_more ? "+?" : ""),
          Grouped(run.evicted),
          run.identity.device};
}

class RunsCommand : public ListingCommand {
 public:
  Syntax Declare() override { return {{ListingFormatFlag(json_), FilterFlag("run", terms_)}}; }

 private:
  std::vector<Column> Columns() const override {
    return {{"RUN", Column::kNumber},
            {"STARTED"},
            {"HOST"},
            {"PROGRAM"},
            {"PID", Column::kNumber},
            {"STATE"},
            {"DISPATCHES", Column::kNumber},
            {"RECORDS", Column::kNumber},
            {"LOST", Column::kNumber},
            {"EVICTED", Column::kNumber},
            {"DEVICE"}};
  }

  void List(Client& client, Listing& listing) override {
    client.Send(ListRequest{ListRequest::kRuns, terms_});
    while (const std::optional<Reply> reply = client.Next()) {
      const auto* run = std::get_if<Run>(&*reply);
      if (run == nullptr) continue;
      if (json_) {
        listing.Add(AsJson(*run));
      } else {
        listing.Add(AsCells(*run));
      }
    }
  }
};

}  // namespace

const SubcommandInfo kRunsCommand{"runs", "List the runs, oldest first",
                                  "shaderlog runs\n"
                                  "shaderlog runs --run last -o json",
                                  Make<RunsCommand>};

}  // namespace shaderlog::cli
