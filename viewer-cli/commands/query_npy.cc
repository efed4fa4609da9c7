#include "viewer-cli/commands/query_npy.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "viewer-cli/render/npy_rows.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

// Spells out the last run and the ages, so that the filter means the same in each request.
void PinFilter(Client& client, std::vector<FilterTerm>& terms) {
  std::vector<FilterTerm> pinned = terms;
  const Filter filter = Filter::Parse(terms);
  if (!filter.NamesRuns()) pinned.push_back({"run", "last"});
  if (client::PinLastRun(client, pinned)) terms = std::move(pinned);
  client::PinTimes(terms, "since");
  client::PinTimes(terms, "until");
}

}  // namespace

void QueryAsNpy(Client& client, QueryRequest request, std::span<const std::string> fields, Output& out) {
  PinFilter(client, request.filter);
  const std::vector<client::RunContents> runs = client::AllRunContents(client, request.filter);
  std::map<RunId, uint64_t> unwritten;
  uint64_t rows = 0;
  for (const client::RunContents& contents : runs) {
    const std::vector<uint64_t>& counts = contents.usage.records_by_site;
    rows += unwritten[contents.run.id] = std::reduce(counts.begin(), counts.end());
  }
  rows = std::min(rows, request.last.value_or(rows));

  std::vector<NpyColumn> columns = ChooseNpyColumns(fields, runs);
  if (std::ranges::count(columns, NpyColumn::Kind::kText, &NpyColumn::kind) != 0) {
    client::ForEachBatch(client, request, [&](const Records& records, const Definitions& definitions) {
      FitNpyTexts(columns, {client.store(), records.run, definitions, records.batch}, records.positions);
    });
  }
  fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 1 << 20);  // A larger pipe wakes its reader less often. Any size works.
  out.Write(NpyHeader(columns, rows));

  NpyRows converter(std::move(columns));
  uint64_t late = 0;
  client::ForEachBatch(client, request, [&](const Records& records, const Definitions& definitions) {
    const uint64_t count = std::min({uint64_t{records.batch.size()}, unwritten[records.run], rows});
    late += records.batch.size() - count;
    if (count == 0) return;
    const BatchSource source{client.store(), records.run, definitions, records.batch};
    out.Write(converter.Convert(source, records.positions).substr(0, count * converter.row_bytes()));
    unwritten[records.run] -= count;
    rows -= count;
  });
  if (rows != 0)
    Fail("the array lacks its last {}: the matches changed while it was written; try again",
         Counted(rows, "row"));

  for (const client::RunContents& contents : runs)
    RunNotices().PrintCaveats(contents.run, Interest::InRecords(request.filter));
  if (late != 0) PrintNotice(fmt::format("left out {} that came after the count", Counted(late, "record")));
  if (!converter.incomplete().empty()) {
    PrintNotice(
        fmt::format("some records lack {}, and have NaN, -1, the largest unsigned number or False there; "
                    "--site chooses the records",
                    Join(converter.incomplete(), ", ")));
  }
}

}  // namespace shaderlog::cli
