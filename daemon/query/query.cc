#include "daemon/query/query.h"

#include <algorithm>

#include "daemon/query/packer.h"

namespace shaderlog::daemon {
namespace {

// Where the results start.
struct Start {
  size_t run = 0;  // An index.
  std::optional<SortKey> key;
};

Start FindStart(const QueryContext& inquiry, std::span<const RunPointer> runs, const QueryOptions& options) {
  if (!options.last) return {};
  uint64_t wanted = *options.last;
  if (wanted == 0) return {runs.size()};
  for (size_t i = runs.size(); i-- > 0;) {
    RunScan scan(inquiry, runs[i]);
    const Merge::Suffix suffix = Merge::FindLast(options.order, {&scan, 1}, wanted);
    wanted -= suffix.count;
    if (wanted == 0) return {i, suffix.first};
  }
  return {};
}

void SendMatches(RunScan& scan, Order order, const std::optional<SortKey>& from, Viewer& viewer) {
  Merge merge(order, from.value_or(SortKey{}));
  merge.Add(scan);
  if (!from) scan.ReportEviction();
  Packer packer(merge);
  while (const std::optional<EncodedBatch> parcel = packer.Next()) {
    viewer.SendRecords(scan.run().id, parcel->records.batch, parcel->records.positions);
  }
}

void SendCount(const QueryContext& inquiry, std::span<const RunPointer> runs, uint64_t limit) {
  uint64_t count = 0;
  for (const RunPointer& stored : runs) {
    inquiry.viewer.SendRun(stored->run);
    RunScan scan(inquiry, stored);
    ReadAhead reader(scan, scan.FindRecords(), Detail::kIds);
    for (size_t i = 0; i < reader.blocks().size() && count < limit; ++i) count += reader.Take(i).rows.size();
    if (count < limit) scan.ReportEviction();
  }
  inquiry.viewer.SendCount(std::min(count, limit));
}

}  // namespace

void AnswerQuery(const QueryContext& inquiry, std::span<const RunPointer> runs, const QueryOptions& options) {
  if (options.count_only) return SendCount(inquiry, runs, options.last.value_or(kAbsent));
  const Start start = FindStart(inquiry, runs, options);
  for (size_t i = 0; i < runs.size(); ++i) {
    RunScan scan(inquiry, runs[i]);
    inquiry.viewer.Introduce(scan.run(), scan.definitions());
    if (i >= start.run)
      SendMatches(scan, options.order, i == start.run ? start.key : std::nullopt, inquiry.viewer);
  }
}

}  // namespace shaderlog::daemon
