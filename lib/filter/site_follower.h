#pragma once

#include <set>
#include <vector>

#include "lib/filter/reloads.h"
#include "lib/record/filter.h"

namespace shaderlog {

// Keeps a filter's --site on the same printfs while a program reloads its shaders, which renumbers their
// sites and may move their lines. A pattern's lines move with the sites that it names in the earlier version.
// Not thread-safe.
class SiteFollower {
 public:
  // The sites that are `known` already are taken as they are.
  SiteFollower(std::vector<SitePattern> patterns, const Definitions& known);

  // Returns whether a reload has changed the patterns.
  bool Update(const Definitions& definitions);

  // The patterns, with the lines of the latest versions.
  const std::vector<SitePattern>& patterns() const { return patterns_; }
  // These two name every site that is followed, in all versions. The first names no other, but nothing that
  // comes later either. The second adds ids to the patterns, for the sites that those no longer name.
  std::vector<SitePattern> AsIds() const;
  std::vector<FilterTerm> AsTerms(const Definitions& definitions) const;

 private:
  bool Names(const Site& site) const;
  bool Follow(const Definitions& definitions, const NewSites& added);
  void Note(const Definitions& definitions, const NewSites& added);

  std::vector<SitePattern> patterns_;
  Reloads reloads_;
  std::set<SiteId> followed_;
};

// Returns the pattern as --site takes it.
std::string Describe(const SitePattern& pattern);

}  // namespace shaderlog
