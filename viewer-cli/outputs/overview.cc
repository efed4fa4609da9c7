#include "viewer-cli/outputs/overview.h"

#include "viewer-cli/render/listing.h"

namespace shaderlog::cli {

void OutputsOverview::Add(const OutputRow& row) {
  ++outputs;
  if (row.summary.is_float()) ++float_outputs;
  if (last_dispatch != row.dispatch()) ++dispatches;
  last_dispatch = row.dispatch();
  if (!first_nan && row.summary.nans != 0) first_nan = row;
}

std::string OutputsOverview::DescribeCounts() const {
  return fmt::format("{} of {}", Counted(outputs, "output"), Counted(dispatches, "dispatch"));
}

void PrintOutputsOverview(client::Client& client, RunId run) {
  const std::string id = IdText(run);
  OutputsOverview overview;
  const Omissions omissions =
      ForEachOutput(client, {{"run", id}}, [&](const OutputRow& row) { overview.Add(row); });
  if (overview.outputs == 0) {
    return PrintNotice(fmt::format("run {}: --outputs summarised nothing: {}", id,
                                   omissions.empty()
                                       ? "no captured dispatch that finished writes a storage buffer"
                                       : "the notices above say why"));
  }
  PrintNotice(fmt::format("run {0}: summarised {1}; 'shaderlog outputs --run {0}' lists them", id,
                          overview.DescribeCounts()));
  if (const auto& row = overview.first_nan) {
    PrintNotice(
        fmt::format("run {0}: the first output with a NaN is {1} of dispatch {2}; see 'shaderlog outputs "
                    "--run {0} --first-nan'",
                    id, row->DescribeBuffer(), row->dispatch()));
  }
}

}  // namespace shaderlog::cli
