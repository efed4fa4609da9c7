#include "lib/client/runs.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/outputs/overview.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

class OutputsCommand : public ListingCommand {
 public:
  Syntax Declare() override {
    std::vector<Flag> flags = FormFlags();
    flags.push_back(
        Switch("--first-nan", "Only the first dispatch that left a NaN in an output", first_nan_));
    return {WithFilters(std::move(flags), terms_)};
  }

 private:
  std::vector<Column> Columns() const override {
    return {RunIdColumn(filter_),
            {"DISPATCH", Column::kNumber},
            {"PIPELINE"},
            {"BINDING"},
            {"BUFFER"},
            {"TYPE"},
            {"VALUES", Column::kNumber, Column::kOptional},
            {"MIN", Column::kNumber},
            {"MAX", Column::kNumber},
            {"MEAN", Column::kNumber, Column::kOptional},
            {"NAN", Column::kNumber},
            {"INF", Column::kNumber},
            {"HASH", Column::kText, Column::kOptional}};
  }

  std::string_view FieldNames() const override {
    return "run dispatch submit frame shader pipeline labels buffer name set binding element offset size "
           "type values min max mean signed_mean nan inf hash";
  }

  void List(Client& client, Listing& listing) override {
    ListRequest request{ListRequest::kRuns};
    std::ranges::copy_if(terms_, std::back_inserter(request.filter),
                         [](const FilterTerm& term) { return term.name == "run"; });
    if (request.filter.empty()) request.filter = {{"run", "last"}};
    const std::vector<Run> runs = client.Ask<Run>(request);
    if (runs.empty()) Fail("there is no run; 'shaderlog run --outputs -- PROGRAM' makes one");
    for (const Run& run : runs) ListRun(client, listing, run);
  }

  void ListRun(Client& client, Listing& listing, const Run& run) const {
    const std::string id = IdText(run.id);
    const OutputsOfRun outputs = OutputsOfRun::Find(client, run.id);
    if (!outputs.has_any) {
      return PrintNotice(
          fmt::format("run {} has no outputs; 'shaderlog run --outputs' summarises the buffers "
                      "that dispatches write",
                      id));
    }
    std::vector<FilterTerm> filter = terms_;
    std::erase_if(filter, [](const FilterTerm& term) { return term.name == "run"; });
    filter.push_back({"run", id});
    OutputsOverview overview;
    ForEachOutput(client, filter, [&](const OutputRow& row) {
      overview.Add(row);
      if (first_nan_ && (row.summary.nans == 0 || row.dispatch() != overview.first_nan.value().dispatch()))
        return;
      if (json_) {
        listing.Add(row.AsJson());
      } else {
        listing.Add(AsCells(row));
      }
    });
    listing.Flush();
    RunNotices().PrintCaveats(run, Interest::InCommands(terms_));
    if (!first_nan_) return;
    if (const auto& row = overview.first_nan) {
      PrintNotice(fmt::format(
          "run {}: dispatch {} either made the NaN, or found it in a buffer. To see which: {}", id,
          row->dispatch(), outputs.RunAgain(fmt::format("--dispatch {} --check nan", row->dispatch()))));
    } else {
      PrintNotice(
          fmt::format("run {}: no NaN in {}, of which {} typed as floats", id, overview.DescribeCounts(),
                      overview.float_outputs == 1 ? "1 is" : Grouped(overview.float_outputs) + " are"));
    }
  }

  static std::vector<std::string> AsCells(const OutputRow& row) {
    const auto& [set, binding, element] = row.summary.descriptor;
    const BufferPart& buffer = row.summary.buffer;
    const std::string& pipeline = row.origin.context->pipeline;
    std::vector<std::string> cells{
        IdText(row.run), IdText(row.dispatch()), pipeline.empty() ? row.ShaderText().substr(0, 8) : pipeline,
        fmt::format("{}.{}{}", set, binding, element == 0 ? "" : fmt::format("[{}]", element)),
        (buffer.name.empty() ? IdText(buffer.number) : buffer.name) +
            (buffer.offset == 0 ? "" : "+" + IdText(buffer.offset))};
    for (const std::string_view name : {"type", "values", "min", "max", "mean", "nan", "inf", "hash"})
      cells.push_back(row.FieldText(name));
    return cells;
  }

  bool first_nan_ = false;
};

}  // namespace

const SubcommandInfo kOutputsCommand{
    "outputs",
    "List what each dispatch left in the buffers that it wrote",
    "shaderlog outputs\n"
    "shaderlog outputs --first-nan\n"
    "shaderlog outputs --shader softmax --where 'inf > 0 || max > 1e4'",
    Make<OutputsCommand>,
    "Lists the summaries that 'shaderlog run --outputs' made: a row for each buffer that a dispatch wrote, "
    "and each type of value in it. A row has the range of the values, the numbers of NaNs and infinities, "
    "and a hash that is the same on every driver. 'shaderlog diff' compares the rows of two runs.",
    Paging::kOn};

}  // namespace shaderlog::cli
