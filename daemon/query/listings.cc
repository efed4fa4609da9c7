#include "daemon/query/listings.h"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "daemon/query/read_ahead.h"
#include "daemon/query/unknown_names.h"
#include "lib/filter/selection.h"

namespace shaderlog::daemon {
namespace {

// Counts matching records by dispatch. It reads blocks only as far as it is asked, and so holds few counts.
class DispatchCounter {
 public:
  explicit DispatchCounter(RunScan& scan) : scan_(scan), unread_(scan.FindRecords()) {
    std::ranges::stable_sort(unread_, std::greater(), FirstDispatch);
  }

  // Returns the dispatch's count, and forgets it. So ask for each dispatch only once.
  uint64_t Take(uint64_t dispatch) {
    for (; !unread_.empty() && FirstDispatch(unread_.back()) <= dispatch; unread_.pop_back())
      CountBlock(unread_.back());
    const auto count = counts_.extract(dispatch);
    return count.empty() ? 0 : count.mapped();
  }

 private:
  static uint64_t FirstDispatch(const BlockRef& block) { return block.bounds[Field::kDispatch].first; }

  void CountBlock(const BlockRef& block) {
    CountByOrigin(scan_.Select(block, Detail::kIds), [&](const Origin& origin, uint64_t records) {
      if (origin.dispatch) counts_[*origin.dispatch] += records;
    });
  }

  RunScan& scan_;
  std::vector<BlockRef> unread_;  // Sorted so that the lowest dispatch is last.
  std::unordered_map<uint64_t, uint64_t> counts_;
};

bool ShaderMatches(RunScan& scan, ShaderId id, const Context& context) {
  return MatchesShader(scan.filter(), scan.definitions().shader(id), context.pipeline);
}

// Passes the matching commands to `take`, a block at a time, each with its number of matching records. Unless
// `needs_counts` is set, those numbers may be left at 0.
void ForEachCommand(RunScan& scan, bool needs_counts, const std::function<void(Dispatches)>& take) {
  const bool by_records = ChoosesByRecords(scan.filter());
  std::optional<DispatchCounter> counter;
  if (by_records || needs_counts) counter.emplace(scan);
  for (const BlockRef& block : scan.FindCommands()) {
    Dispatches matches{.run = scan.run().id};
    for (Command& command : scan.ReadCommands(block)) {
      const uint64_t count = counter ? counter->Take(command.origin.dispatch.value_or(kAbsent)) : 0;
      if (by_records ? count == 0 : !CommandMatches(scan, command)) continue;
      matches.commands.push_back(std::move(command));
      matches.records.push_back(count);
    }
    if (!matches.commands.empty()) take(std::move(matches));
  }
}

// Leaves out the records.
Usage UsageOfShaders(RunScan& scan) {
  constexpr size_t kMaxPipelines = 8;
  constexpr size_t kMaxNameBytes = 4 << 20;  // So that the reply fits in a message.
  Usage usage{.commands_by_shader = std::vector<uint64_t>(scan.definitions().shaders().size()),
              .run = scan.run().id};
  size_t name_bytes = 0;
  ForEachCommand(scan, /*needs_counts=*/false, [&](const Dispatches& dispatches) {
    for (const Command& command : dispatches.commands) {
      const Context& context = *command.origin.context;
      for (const ShaderId id : context.shaders) {
        if (!ShaderMatches(scan, id, context)) continue;
        ++usage.commands_by_shader[static_cast<size_t>(id) - 1];
        if (context.pipeline.empty() || name_bytes >= kMaxNameBytes) continue;
        std::set<std::string>& names = usage.pipelines[id];
        if (names.size() < kMaxPipelines && names.insert(context.pipeline).second)
          name_bytes += sizeof(std::string) + context.pipeline.size();
      }
    }
  });
  return usage;
}

std::vector<uint64_t> RecordsBySite(RunScan& scan) {
  std::vector<uint64_t> counts(scan.definitions().sites().size());
  ReadAhead reader(scan, scan.FindRecords(), Detail::kIds);
  for (size_t i = 0; i < reader.blocks().size(); ++i) {
    const auto [records, rows] = reader.Take(i);
    if (!rows.empty() && rows.size() == records->batch.size()) {
      for (const ValueTable& table : records->batch.tables)
        counts[static_cast<size_t>(table.site) - 1] += table.rows;
      continue;
    }
    for (const Row row : rows) {
      ++counts[static_cast<size_t>(records->batch.tables[records->batch.table_of_row[row]].site) - 1];
    }
  }
  return counts;
}

void SendDispatches(RunScan& scan) {
  ForEachCommand(scan, /*needs_counts=*/true,
                 [&](Dispatches dispatches) { scan.context().Send(std::move(dispatches)); });
}

}  // namespace

bool ChoosesByRecords(const Filter& filter) {
  return filter.TestsInvocations() || !filter.sites.empty() || filter.level || filter.TestsValues();
}

bool CommandMatches(RunScan& scan, const Command& command) {
  const Context& context = *command.origin.context;
  const auto matches = [&](ShaderId id) { return ShaderMatches(scan, id, context); };
  return MatchesOrigin(scan.filter(), command.origin) &&
         (!scan.filter().TestsSites() || std::ranges::any_of(context.shaders, matches));
}

void CountByOrigin(const Selection& selection, const std::function<void(const Origin&, uint64_t)>& take) {
  const auto& [records, rows] = selection;
  if (rows.empty()) return;
  auto begin = rows.begin();
  for (const Section& section : records->batch.sections) {
    const auto end = std::lower_bound(begin, rows.end(), section.end);
    if (end != begin) take(section.origin, end - begin);
    begin = end;
  }
}

void AnswerListing(QueryContext& context, const ListRequest& request) {
  const bool lists_runs = request.kind == ListRequest::kRuns;
  const Scope scope(context.store(), request.filter, lists_runs ? DefaultRuns::kAll : DefaultRuns::kLatest);
  if (lists_runs) return context.SendRuns(scope.runs);

  CheckFilter(context, scope);
  for (const RunPointer& stored : scope.runs) {
    RunScan scan(context, scope.criteria, stored);
    context.Introduce(scan.run(), scan.definitions());
    if (request.kind == ListRequest::kDispatches) {
      SendDispatches(scan);
    } else {
      Usage usage = UsageOfShaders(scan);
      usage.records_by_site = RecordsBySite(scan);
      context.Send(std::move(usage));
    }
    scan.ReportEviction();
  }
}

}  // namespace shaderlog::daemon
