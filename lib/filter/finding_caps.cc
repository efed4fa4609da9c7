#include "lib/filter/finding_caps.h"

#include <algorithm>

namespace shaderlog {

bool IsFromChecks(const Batch& batch, const Definitions& definitions) {
  return std::ranges::any_of(batch.tables, [&](const ValueTable& table) {
    const Site& site = definitions.site(table.site);
    return site.kind() == SiteKind::kFinding || site.kind() == SiteKind::kSharedAccess;
  });
}

FindingCount OneFinding(const SectionHeader& section, uint64_t invocation) {
  FindingCount one{1};
  if (const std::optional<uint64_t> dispatch = section.origin.dispatch)
    one.dispatches = {*dispatch, *dispatch};
  if (IsKeyedByThread(section.stage) && invocation != kNoInvocation) one.threads = {invocation, invocation};
  return one;
}

void FindingCaps::Dropped::AddTo(RunCounters& counters) const {
  for (const auto& [site, count] : repeats) counters.repeats[site].Add(count);
  counters.suppressed.resize(std::max(counters.suppressed.size(), suppressed.size()));
  for (size_t entry = 0; entry < suppressed.size(); ++entry) counters.suppressed[entry] += suppressed[entry];
}

FindingCaps::FindingCaps(const RunIdentity& run)
    : max_findings_(run.max_findings), suppressions_(ParseSuppressions(run.suppressions)) {}

std::vector<Row> FindingCaps::Admit(const Batch& batch, const Definitions& definitions,
                                    const FilterHistory& filters, Dropped& dropped) {
  std::vector<SiteKind> kinds;
  kinds.reserve(batch.tables.size());
  for (const ValueTable& table : batch.tables) kinds.push_back(definitions.site(table.site).kind());
  std::vector<Row> rows;
  for (const Section& section : batch.sections) {
    for (Row row = section.begin; row < section.end; ++row) {
      const uint16_t table = batch.table_of_row[row];
      if (kinds[table] == SiteKind::kSharedAccess) continue;
      if (kinds[table] != SiteKind::kFinding ||
          Admit(batch.tables[table].site, section, batch.invocations[row], definitions, filters, dropped))
        rows.push_back(row);
    }
  }
  return rows;
}

bool FindingCaps::Admit(SiteId site, const SectionHeader& section, uint64_t invocation,
                        const Definitions& definitions, const FilterHistory& filters, Dropped& dropped) {
  const Origin& origin = section.origin;
  if (const std::optional<size_t> entry = SuppressionOf(site, origin.context->pipeline, definitions)) {
    dropped.suppressed.resize(std::max(dropped.suppressed.size(), *entry + 1));
    ++dropped.suppressed[*entry];
    return false;
  }
  Kept& kept = kept_[{site, filters.PeriodOf(origin.submit)}];
  if (kept.in_all / kCommandsKept < max_findings_ && kept.by_dispatch[origin.dispatch] < max_findings_) {
    ++kept.in_all;
    ++kept.by_dispatch[origin.dispatch];
    return true;
  }
  dropped.repeats[site].Add(OneFinding(section, invocation));
  return false;
}

std::optional<size_t> FindingCaps::SuppressionOf(SiteId site, const std::string& pipeline,
                                                 const Definitions& definitions) {
  if (suppressions_.empty()) return std::nullopt;
  const auto [match, is_new] = matches_[site].try_emplace(pipeline);
  if (!is_new) return match->second;
  const Site& defined = definitions.site(site);
  const auto first = std::ranges::find_if(suppressions_, [&](const Suppression& suppression) {
    return suppression.Matches(defined, definitions.shader(defined.shader), pipeline);
  });
  if (first != suppressions_.end()) match->second = static_cast<size_t>(first - suppressions_.begin());
  return match->second;
}

Batch WithRows(const Batch& batch, std::span<const Row> rows) {
  const RowIndex index(batch);
  BatchBuilder kept;
  kept.AppendRows(index, rows);
  return kept.Take();
}

}  // namespace shaderlog
