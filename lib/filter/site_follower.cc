#include "lib/filter/site_follower.h"

#include <algorithm>

#include "lib/filter/selection.h"

namespace shaderlog {
namespace {

void AppendId(std::vector<SitePattern>& patterns, SiteId site) {
  const auto id = static_cast<uint64_t>(site);
  if (patterns.empty() || !patterns.back().file.empty() || patterns.back().numbers.last + 1 != id)
    patterns.push_back({"", {id}});
  patterns.back().numbers.last = id;
}

// Each end of the range keeps its distance from the nearest site in it. An open end stays open.
Interval MovedLines(const SitePattern& pattern, const Definitions& definitions, const NewSites& added) {
  std::set<uint64_t> before;
  std::set<uint64_t> after;
  for (const auto& [earlier, later] : added.successors) {
    if (!NamesSite(pattern, definitions.site(earlier))) continue;
    before.insert(definitions.site(earlier).source.line);
    after.insert(definitions.site(later).source.line);
  }
  Interval lines = pattern.numbers;
  if (before.empty()) return lines;
  if (lines.first != 0)
    lines.first = *after.begin() - std::min(*before.begin() - lines.first, *after.begin());
  if (lines.last < std::numeric_limits<uint32_t>::max()) lines.last += *after.rbegin() - *before.rbegin();
  return lines;
}

}  // namespace

SiteFollower::SiteFollower(std::vector<SitePattern> patterns, const Definitions& known)
    : patterns_(std::move(patterns)) {
  for (const NewSites& added : reloads_.Update(known)) Note(known, added);
}

bool SiteFollower::Update(const Definitions& definitions) {
  bool has_changed = false;
  for (const NewSites& added : reloads_.Update(definitions)) {
    has_changed |= Follow(definitions, added);
    Note(definitions, added);
  }
  return has_changed;
}

bool SiteFollower::Names(const Site& site) const {
  return std::ranges::any_of(patterns_, [&](const SitePattern& pattern) { return NamesSite(pattern, site); });
}

bool SiteFollower::Follow(const Definitions& definitions, const NewSites& added) {
  bool has_changed = false;
  for (SitePattern& pattern : patterns_) {
    if (pattern.file.empty()) continue;
    const Interval lines = MovedLines(pattern, definitions, added);
    has_changed |= lines != pattern.numbers;
    pattern.numbers = lines;
  }
  for (const auto& [earlier, later] : added.successors) {
    if (!followed_.contains(earlier) || Names(definitions.site(later))) continue;
    AppendId(patterns_, later);
    has_changed = true;
  }
  return has_changed;
}

void SiteFollower::Note(const Definitions& definitions, const NewSites& added) {
  for (const SiteId site : added.sites) {
    if (Names(definitions.site(site))) followed_.insert(site);
  }
}

std::vector<SitePattern> SiteFollower::AsIds() const {
  std::vector<SitePattern> ids{{"", {0, 0}}};  // No site has that id. An empty list would name them all.
  for (const SiteId site : followed_) AppendId(ids, site);
  return ids;
}

std::vector<FilterTerm> SiteFollower::AsTerms(const Definitions& definitions) const {
  std::vector<SitePattern> patterns = patterns_;
  for (const SiteId site : followed_) {
    if (!Names(definitions.site(site))) AppendId(patterns, site);
  }
  std::vector<FilterTerm> terms;
  std::vector<std::string> ids;
  for (const SitePattern& pattern : patterns) {
    if (pattern.file.empty()) {
      ids.push_back(Describe(pattern));
    } else {
      terms.push_back({"site", Describe(pattern)});
    }
  }
  if (!ids.empty()) terms.push_back({"site", Join(ids, ",")});
  return terms;
}

std::string Describe(const SitePattern& pattern) {
  const auto [first, last] = pattern.numbers;
  if (!pattern.file.empty() && pattern.numbers == Interval() && pattern.file.find(':') == std::string::npos)
    return pattern.file;
  std::string text = fmt::format("{}{}{}", pattern.file, pattern.file.empty() ? "" : ":", first);
  if (first != last) text += last == Interval().last ? ".." : fmt::format("..{}", last);
  return text;
}

}  // namespace shaderlog
