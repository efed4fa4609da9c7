#include "lib/filter/finding_caps.h"

#include <algorithm>

#include "lib/base/assert.h"

namespace shaderlog {

bool IsFromChecks(const Batch& batch, const Definitions& definitions) {
  return std::ranges::any_of(batch.tables, [&](const ValueTable& table) {
    const Site& site = definitions.site(table.site);
    return site.kind() == SiteKind::kFinding || site.kind() == SiteKind::kSharedAccess;
  });
}

uint64_t FindingCaps::Admit(SiteId site, uint64_t count, Counts& repeats) {
  uint64_t& kept = kept_[site];
  const uint64_t admitted = repeats.contains(site) ? 0 : std::min(count, kMaxFindingsOfSite - kept);
  kept += admitted;
  SHADERLOG_ASSERT(kept <= kMaxFindingsOfSite);
  if (admitted != count) repeats[site] += count - admitted;
  return admitted;
}

Batch WithinCaps(const Batch& batch, const Definitions& definitions,
                 const std::function<uint64_t(SiteId, uint64_t count)>& admit) {
  std::vector<uint64_t> to_keep;  // By table.
  for (const ValueTable& table : batch.tables) {
    const Site& site = definitions.site(table.site);
    uint64_t rows = table.rows;
    if (site.kind() == SiteKind::kSharedAccess) rows = 0;
    if (site.kind() == SiteKind::kFinding) rows = admit(site.id, rows);
    to_keep.push_back(rows);
  }
  const RowIndex index(batch);
  std::vector<Row> rows;
  for (Row row = 0; row < batch.size(); ++row) {
    if (index.RankOf(row) < to_keep[batch.table_of_row[row]]) rows.push_back(row);
  }
  BatchBuilder kept;
  kept.AppendRows(index, rows);
  return kept.Take();
}

}  // namespace shaderlog
