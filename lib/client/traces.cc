#include "lib/client/traces.h"

#include <algorithm>

namespace shaderlog::client {

RunContents FindTracedRun(Client& client, const std::vector<FilterTerm>& filter) {
  std::vector<RunContents> runs = AllRunContents(client, filter);
  if (runs.empty()) Fail("there is no run; 'shaderlog run --trace -- PROGRAM' makes one");
  if (runs.size() > 1) Fail<UsageError>("--run: it names {} runs, and this reads one", runs.size());
  if (std::ranges::none_of(runs[0].definitions.sites(),
                           [](const auto& site) { return site->kind() == SiteKind::kStep; })) {
    Fail("run {} has no traced shader; 'shaderlog run --trace -- PROGRAM' makes one that has",
         static_cast<uint64_t>(runs[0].run.id));
  }
  return std::move(runs[0]);
}

std::vector<FilterTerm> FilterForSites(const Definitions& definitions, bool steps) {
  std::vector<Interval> ranges;
  for (const auto& site : definitions.sites()) {
    if ((site->kind() == SiteKind::kStep) != steps) continue;
    const auto id = static_cast<uint64_t>(site->id);
    if (ranges.empty() || (ranges.back().last + 1 != id && ranges.size() < Filter::kMaxEntries / 2))
      ranges.push_back({id});
    ranges.back().last = id;
  }
  std::vector<FilterTerm> filter;
  filter.reserve(ranges.size());
  for (const auto& [first, last] : ranges) filter.push_back({"site", fmt::format("{}..{}", first, last)});
  return filter;
}

QueryRequest TraceRequest(const RunContents& traced, std::vector<FilterTerm> filter) {
  std::erase_if(filter, [](const FilterTerm& term) { return term.name == "run"; });
  filter.push_back(FilterForRuns({&traced.run, 1}).front());
  if (std::ranges::count(filter, "site", &FilterTerm::name) == 0)
    std::ranges::move(FilterForSites(traced.definitions, true), std::back_inserter(filter));
  return {std::move(filter), Order::kThread};
}

void ForEachStep(Client& client, const RunContents& traced, const std::vector<FilterTerm>& filter,
                 const std::function<void(const TracedStep&)>& visit) {
  ForEachRecord(client, traced, filter, [&](const TracedStep& record) {
    if (record.site.step() != nullptr) visit(record);
  });
}

void ForEachRecord(Client& client, const RunContents& traced, const std::vector<FilterTerm>& filter,
                   const std::function<void(const TracedStep&)>& visit) {
  const Definitions& definitions = traced.definitions;
  client.Send(TraceRequest(traced, filter));
  std::array<uint32_t, kMaxRecordWords> words{};
  while (const std::optional<Reply> reply = client.Next()) {
    const auto* records = std::get_if<Records>(&*reply);
    if (records == nullptr) continue;
    const RowIndex index(records->batch);
    for (Row row = 0; row < records->batch.size(); ++row) {
      const ValueTable& table = index.TableOf(row);
      // A program that still runs may have gained sites since.
      if (static_cast<size_t>(table.site) > definitions.sites().size()) continue;
      const Site& site = definitions.site(table.site);
      if (table.columns.size() != site.words()) continue;
      const std::span<const uint32_t> values = index.ValuesOf(row, words);
      visit({index.SectionOf(row), records->batch.invocations[row], site,
             values.subspan(site.extra_ids.words(), site.format.words()),
             values.first(site.extra_ids.words()), values.last(site.fragment.words())});
    }
  }
}

}  // namespace shaderlog::client
