#include "lib/filter/finding_caps.h"

#include <algorithm>

#include "lib/base/assert.h"

namespace shaderlog {
namespace {

std::vector<SiteKind> KindsOfTables(const Batch& batch, const Definitions& definitions) {
  std::vector<SiteKind> kinds;
  kinds.reserve(batch.tables.size());
  for (const ValueTable& table : batch.tables) kinds.push_back(definitions.site(table.site).kind());
  return kinds;
}

}  // namespace

bool IsFromChecks(const Batch& batch, const Definitions& definitions) {
  return std::ranges::any_of(batch.tables, [&](const ValueTable& table) {
    const Site& site = definitions.site(table.site);
    return site.kind() == SiteKind::kFinding || site.kind() == SiteKind::kSharedAccess;
  });
}

uint64_t FindingCaps::Admit(Key key, uint64_t count, Counts& repeats) {
  uint64_t& kept = kept_[key];
  const uint64_t admitted = std::min(count, kMaxFindingsOfSite - kept);
  kept += admitted;
  SHADERLOG_ASSERT(kept <= kMaxFindingsOfSite);
  if (admitted != count) repeats[key.site] += count - admitted;
  return admitted;
}

std::map<FindingCaps::Key, uint64_t> CountFindings(const Batch& batch, const Definitions& definitions,
                                                   const FilterHistory& filters) {
  const std::vector<SiteKind> kinds = KindsOfTables(batch, definitions);
  std::map<FindingCaps::Key, uint64_t> counts;
  for (const Section& section : batch.sections) {
    const uint64_t period = filters.PeriodOf(section.origin.submit);
    for (Row row = section.begin; row < section.end; ++row) {
      const uint16_t table = batch.table_of_row[row];
      if (kinds[table] == SiteKind::kFinding) ++counts[{batch.tables[table].site, period}];
    }
  }
  return counts;
}

Batch WithinCaps(const Batch& batch, const Definitions& definitions, const FilterHistory& filters,
                 const std::function<uint64_t(FindingCaps::Key, uint64_t count)>& admit) {
  std::map<FindingCaps::Key, uint64_t> to_keep = CountFindings(batch, definitions, filters);
  for (auto& [key, count] : to_keep) count = admit(key, count);

  const std::vector<SiteKind> kinds = KindsOfTables(batch, definitions);
  std::vector<Row> rows;
  for (const Section& section : batch.sections) {
    const uint64_t period = filters.PeriodOf(section.origin.submit);
    for (Row row = section.begin; row < section.end; ++row) {
      const uint16_t table = batch.table_of_row[row];
      if (kinds[table] == SiteKind::kSharedAccess) continue;
      if (kinds[table] == SiteKind::kFinding) {
        uint64_t& left = to_keep[{batch.tables[table].site, period}];
        if (left == 0) continue;
        --left;
      }
      rows.push_back(row);
    }
  }
  const RowIndex index(batch);
  BatchBuilder kept;
  kept.AppendRows(index, rows);
  return kept.Take();
}

}  // namespace shaderlog
