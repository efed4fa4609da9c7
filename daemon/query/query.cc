#include "daemon/query/query.h"

#include <algorithm>

#include "daemon/query/packer.h"

namespace shaderlog::daemon {
namespace {

// Where the results start, when only the last few are wanted.
struct Start {
  size_t run = 0;  // An index into the scope's runs.
  std::optional<SortKey> key;
};

Start FindStart(QueryContext& context, const Scope& scope, const QueryRequest& request) {
  if (!request.last) return {};
  uint64_t wanted = *request.last;
  if (wanted == 0) return {scope.runs.size()};
  for (size_t end = scope.runs.size(); end != 0; --end) {
    RunScan scan(context, scope.criteria, scope.runs[end - 1]);
    const Merge::Suffix suffix = Merge::FindLast(request.order, {&scan, 1}, wanted);
    wanted -= suffix.count;
    if (wanted == 0) return {end - 1, suffix.first};
  }
  return {};
}

void SendMatches(RunScan& scan, Order order, const std::optional<SortKey>& from) {
  Merge merge(order, from.value_or(SortKey{}));
  merge.Add(scan);
  if (!from) scan.ReportEviction();
  Packer packer(merge);
  while (std::optional<PackedRecords> packed = packer.Next()) scan.context().Send(std::move(packed->records));
}

void SendCount(QueryContext& context, const Scope& scope, uint64_t limit) {
  uint64_t count = 0;
  for (const RunPointer& stored : scope.runs) {
    context.Send(stored->run);
    RunScan scan(context, scope.criteria, stored);
    ReadAhead reader(scan, scan.FindRecords(), Detail::kIds);
    for (size_t i = 0; i < reader.blocks().size() && count < limit; ++i) count += reader.Take(i).rows.size();
    if (count < limit) scan.ReportEviction();
  }
  context.Send(Count{std::min(count, limit)});
}

}  // namespace

void AnswerQuery(QueryContext& context, const QueryRequest& request) {
  const Scope scope(context.store(), request.filter, DefaultRuns::kLatest);
  scope.CheckConditions(context.store());
  if (request.count_only) return SendCount(context, scope, request.last.value_or(kAbsent));
  const Start start = FindStart(context, scope, request);
  for (size_t i = 0; i < scope.runs.size(); ++i) {
    RunScan scan(context, scope.criteria, scope.runs[i]);
    context.Introduce(scan.run(), scan.definitions());
    if (i >= start.run) SendMatches(scan, request.order, i == start.run ? start.key : std::nullopt);
  }
}

}  // namespace shaderlog::daemon
