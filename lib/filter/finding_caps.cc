#include "lib/filter/finding_caps.h"

#include <algorithm>

namespace shaderlog {

bool IsFromChecks(const Batch& batch, const Definitions& definitions) {
  return std::ranges::any_of(batch.tables, [&](const ValueTable& table) {
    const Site& site = definitions.site(table.site);
    return site.check || site.evidence;
  });
}

Batch WithinCaps(const Batch& batch, const Definitions& definitions, const AdmitFindings& admit) {
  std::vector<uint64_t> to_keep;  // By table.
  for (const ValueTable& table : batch.tables) {
    const Site& site = definitions.site(table.site);
    to_keep.push_back(site.evidence ? 0 : site.check ? admit(site.id, table.rows) : table.rows);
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
