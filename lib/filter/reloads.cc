#include "lib/filter/reloads.h"

#include <algorithm>
#include <array>

namespace shaderlog {
namespace {

using Versions = std::array<std::vector<SiteId>, 2>;

// Pairs the sites of an earlier and a later version. Each list is in order of line.
void PairVersions(const Definitions& definitions, const Versions& versions,
                  std::vector<std::pair<SiteId, SiteId>>& pairs) {
  const auto pair_in_order = [&](const Versions& sites) {
    if (sites[0].size() != sites[1].size()) return false;
    for (size_t i = 0; i < sites[0].size(); ++i) pairs.emplace_back(sites[0][i], sites[1][i]);
    return true;
  };
  const auto format_of = [&](SiteId site) -> std::string_view {
    return definitions.site(site).format.text();
  };
  std::map<std::string_view, Versions> by_format;
  for (const size_t version : {0, 1}) {
    for (const SiteId site : versions[version]) by_format[format_of(site)][version].push_back(site);
  }
  for (auto group = by_format.begin(); group != by_format.end();)
    group = pair_in_order(group->second) ? by_format.erase(group) : std::next(group);

  Versions rest = versions;
  for (std::vector<SiteId>& sites : rest)
    std::erase_if(sites, [&](SiteId site) { return !by_format.contains(format_of(site)); });
  pair_in_order(rest);
}

}  // namespace

std::vector<NewSites> Reloads::Update(const Definitions& definitions) {
  // Two threads may pass their snapshots out of order.
  if (definitions.sites().size() < sites_seen_ || definitions.shaders().size() < shaders_seen_) return {};
  NewSites loose;
  for (const Site* site : definitions.sites().subspan(sites_seen_)) {
    const bool is_of_new_shader = static_cast<size_t>(site->shader) > shaders_seen_;
    (is_of_new_shader ? held_[site->shader] : loose.sites).push_back(site->id);
  }
  sites_seen_ = definitions.sites().size();

  std::vector<NewSites> additions;
  if (!loose.sites.empty()) additions.push_back(std::move(loose));
  for (const Shader* shader : definitions.shaders().subspan(shaders_seen_)) {
    // A shader's sites come ahead of the next shader.
    const bool may_get_more = shader == definitions.shaders().back() && shader->problem.empty();
    if (may_get_more && held_[shader->id].size() < shader->sites) break;
    NewSites& added =
        additions.emplace_back(NewSites{.shader = shader->id, .sites = std::move(held_[shader->id])});
    held_.erase(shader->id);
    ++shaders_seen_;
    FindEarlierVersion(definitions, added);
  }
  return additions;
}

void Reloads::FindEarlierVersion(const Definitions& definitions, NewSites& added) {
  const Shader& shader = definitions.shader(*added.shader);
  std::map<Lineage, std::vector<SiteId>> lineages;
  for (const SiteId id : added.sites) {
    const Site& site = definitions.site(id);
    // The formats of a trace's steps have the compiler's ids in them, which don't last.
    if (!shader.has_module() || site.key == Site::kNoKey ||
        (site.kind() != SiteKind::kMessage && !site.check()))
      continue;
    const std::string& file = site.source.file;
    lineages[{shader.stage, shader.entry, site.kind(), file,
              file.empty() ? std::string(site.format.text()) : ""}]
        .push_back(id);
  }
  for (auto& [lineage, sites] : lineages) {
    std::ranges::stable_sort(sites, {}, [&](SiteId site) { return definitions.site(site).source.line; });
    std::vector<SiteId>& latest = latest_[lineage];
    if (!latest.empty()) {
      // Of several, the oldest is the likeliest to have more in common with it than a header.
      const ShaderId earlier = definitions.site(latest.front()).shader;
      added.replaces = std::min(added.replaces.value_or(earlier), earlier);
      PairVersions(definitions, {latest, sites}, added.successors);
    }
    latest = std::move(sites);
  }
}

}  // namespace shaderlog
