#include "lib/client/analysis_stream.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

class FramesCommand : public ListingCommand {
 private:
  std::vector<Column> Columns() const override {
    return {RunIdColumn(filter_),
            {"FRAME", Column::kNumber},
            {"STARTED"},
            {"SUBMITS", Column::kNumber, Column::kOptional},
            {"DISPATCHES", Column::kNumber},
            {"FIRST DISPATCH", Column::kNumber, Column::kOptional},
            {"RECORDS", Column::kNumber},
            {"STATE"}};
  }

  std::string_view FieldNames() const override {
    return "run frame time submits first_submit dispatches first_dispatch records finished";
  }

  void List(Client& client, Listing& listing) override {
    client::AnalysisStream results(client, {terms_, FramesQuestion{}});
    while (const std::optional<AnalysisResult> result = results.Next()) {
      const auto& frame = std::get<FrameSummary>(*result);
      if (json_) {
        listing.Add(AsJson(results.latest().run.id, frame));
      } else {
        listing.Add(AsCells(results.latest().run.id, frame));
      }
    }
    listing.Flush();
    for (const Run& run : results.runs()) RunNotices().PrintCaveats(run, Interest::InCommands(terms_));
  }

  static RawJson AsJson(RunId run, const FrameSummary& frame) {
    JsonObject object;
    object.Add("run", run).Add("frame", frame.frame).Add("time", FormatTime(frame.time));
    object.Add("submits", frame.submits).Add("first_submit", frame.first_submit);
    object.Add("dispatches", frame.dispatches);
    if (frame.dispatches != 0) object.Add("first_dispatch", frame.first_dispatch);
    object.Add("records", frame.records).Add("finished", frame.finished);
    return object.Finish();
  }

  static std::vector<std::string> AsCells(RunId run, const FrameSummary& frame) {
    return {IdText(run),
            IdText(frame.frame),
            LocalTime(frame.time),
            Grouped(frame.submits),
            Grouped(frame.dispatches),
            frame.dispatches != 0 ? IdText(frame.first_dispatch) : "",
            Grouped(frame.records),
            frame.finished ? "done" : "unfinished"};
  }
};

}  // namespace

const SubcommandInfo kFramesCommand{
    "frames",
    "List a run's frames, with their dispatches and records counted",
    "shaderlog frames\n"
    "shaderlog frames --where 'isnan(weight)'",
    Make<FramesCommand>,
    "Lists each frame of the latest run that has a dispatch or a record, and counts what matches the "
    "filters. A filter on invocations, sites, levels or values keeps only the frames that have matching "
    "records, and so finds the ones that went wrong.",
    Paging::kOn};

}  // namespace shaderlog::cli
