#include "lib/client/findings.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include "lib/filter/finding_caps.h"
#include "lib/filter/selection.h"

namespace shaderlog::client {
namespace {

// Merges the sites of one shader that say the same about one line.
class FindingsBySite {
 public:
  explicit FindingsBySite(const Definitions& definitions) : definitions_(definitions) {}

  SiteFindings& Of(SiteId id) {
    const Site& site = definitions_.site(id);
    const auto [entry, is_new] = merged_.try_emplace(
        {-static_cast<int>(site.level), site.shader, site.source.file, site.source.line, site.format.text()});
    if (is_new) entry->second.site = id;
    return entry->second;
  }

  void AddRecords(const Batch& batch) {
    const RowIndex index(batch);
    for (Row row = 0; row < batch.size(); ++row) {
      const Section& section = index.SectionOf(row);
      const Site& site = definitions_.site(index.TableOf(row).site);
      SiteFindings& findings = Of(site.id);
      findings.all.Add(OneFinding(section, batch.invocations[row]));
      findings.pipelines.insert(section.origin.context->pipeline);
      if (findings.kept++ != 0) continue;
      std::array<uint32_t, kMaxRecordWords> words{};
      site.format.AppendMessage(findings.message, index.ValuesOf(row, words).subspan(site.extra_ids.words()));
      findings.ids = ExpandKey(section.stage, section.grid, batch.invocations[row]);
    }
  }

  std::vector<SiteFindings> Take() {
    std::vector<SiteFindings> list;
    list.reserve(merged_.size());
    for (auto& [key, findings] : merged_) list.push_back(std::move(findings));
    return list;
  }

 private:
  const Definitions& definitions_;
  std::map<std::tuple<int, ShaderId, std::string, uint32_t, std::string>, SiteFindings> merged_;
};

}  // namespace

bool CountsRepeats(std::span<const FilterTerm> filter) {
  static constexpr auto kOfSites =
      std::to_array<std::string_view>({"run", "site", "level", "stage", "entry", "shader"});
  return std::ranges::all_of(
      filter, [](const FilterTerm& term) { return std::ranges::count(kOfSites, term.name) != 0; });
}

std::vector<SiteFindings> GatherFindings(Client& client, const RunContents& contents,
                                         std::span<const FilterTerm> filter) {
  constexpr size_t kSitesInQuery = Filter::kMaxEntries / 2;
  std::vector<std::string> ids;
  for (const auto& site : contents.definitions.sites()) {
    if (site->check() && contents.usage.RecordsOf(site->id) != 0)
      ids.push_back(std::to_string(static_cast<uint32_t>(site->id)));
  }
  FindingsBySite findings(contents.definitions);
  for (size_t first = 0; first < ids.size(); first += kSitesInQuery) {
    QueryRequest query{FilterForRuns(std::span(&contents.run, 1))};
    std::ranges::copy_if(filter, std::back_inserter(query.filter),
                         [](const FilterTerm& term) { return term.name != "run" && term.name != "site"; });
    query.filter.push_back(
        {"site", Join(std::span(ids).subspan(first, std::min(kSitesInQuery, ids.size() - first)), ",")});
    ForEachBatch(client, query,
                 [&](const Records& records, const Definitions&) { findings.AddRecords(records.batch); });
  }
  if (!CountsRepeats(filter)) return findings.Take();

  const Filter parsed = Filter::Parse(filter);
  for (const auto& [id, repeats] : contents.run.counters.repeats) {
    if (static_cast<size_t>(id) - 1 >= contents.definitions.sites().size()) continue;
    const Site& site = contents.definitions.site(id);
    const bool is_selected =
        contents.usage.RecordsOf(id) != 0 ||
        (MatchesSite(parsed, site) && MatchesShader(parsed, contents.definitions.shader(site.shader)));
    if (site.check() && is_selected) findings.Of(id).all.Add(repeats);
  }
  return findings.Take();
}

}  // namespace shaderlog::client
