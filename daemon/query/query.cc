#include "daemon/query/query.h"

#include <algorithm>
#include <utility>

#include "daemon/query/packer.h"
#include "daemon/query/unknown_names.h"

namespace shaderlog::daemon {
namespace {

void SendMatches(RunScan scan, Order order, const std::optional<SortKey>& from) {
  scan.context().Introduce(scan.run(), scan.definitions());
  Merge merge(order, from.value_or(SortKey{}));
  merge.Add(scan);
  if (!from) scan.ReportEviction();
  Packer packer(merge);
  while (std::optional<PackedRecords> packed = packer.Next()) scan.context().Send(std::move(packed->records));
}

// It opens runs from the newest back, until it has found enough. The older ones are no part of the answer.
void SendLast(QueryContext& context, const QueryRequest& request, uint64_t count) {
  const RunTable& runs = context.store().runs();
  const Criteria criteria(request.filter, runs, DefaultRuns::kLatest);
  if (!criteria.filter().conditions.empty())
    criteria.CheckConditions(context.store(), criteria.FindRuns(runs));

  std::vector<RunPointer> opened;
  std::optional<SortKey> start;  // In the last of those.
  for (RunPointer stored = criteria.FindLatestRun(runs); stored;) {
    opened.push_back(stored);
    RunScan scan(context, criteria, stored);
    const Merge::Suffix suffix = Merge::FindLast(request.order, {&scan, 1}, count);
    count -= suffix.count;
    if (count == 0) {
      start = suffix.count == 0 ? kHighestKey : suffix.first;
      break;
    }
    stored = criteria.FindLatestRun(runs, static_cast<uint64_t>(stored->run.id) - 1);
  }
  if (count != 0) ReportUnknownNames(context, criteria.filter(), opened);
  for (; !opened.empty(); opened.pop_back())
    SendMatches({context, criteria, opened.back()}, request.order, std::exchange(start, std::nullopt));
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
  if (request.last && !request.count_only) return SendLast(context, request, *request.last);
  const Scope scope(context.store(), request.filter, DefaultRuns::kLatest);
  CheckFilter(context, scope);
  if (request.count_only) return SendCount(context, scope, request.last.value_or(kAbsent));
  for (const RunPointer& stored : scope.runs)
    SendMatches({context, scope.criteria, stored}, request.order, std::nullopt);
}

}  // namespace shaderlog::daemon
