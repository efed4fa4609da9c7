// Recognizes a shader as a new version of an earlier one. A program never says so itself.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/record/definitions.h"

namespace shaderlog {

// Sites that a run has gained together.
struct NewSites {
  std::optional<ShaderId> shader;    // Set if they come with a new shader, which may have none.
  std::optional<ShaderId> replaces;  // The earlier version of that shader.
  std::vector<SiteId> sites;
  std::vector<std::pair<SiteId, SiteId>> successors;  // A site of an earlier version, and what it has become.
};

// Follows the definitions of one run. Not thread-safe.
//
// The earlier version of a shader is the latest one of its stage and entry point that logs in the same file.
// Without line information, it is the latest that shares a format. The sites of the two pair up by their
// format and order. Those that are left, whose formats were edited, pair up in order if both have equally
// many.
class Reloads {
 public:
  // Returns what has been added since the last call, in order. It holds a shader back until all its sites are
  // there.
  std::vector<NewSites> Update(const Definitions& definitions);

 private:
  // What stays the same from one version of some sites to the next.
  struct Lineage {
    Stage stage{};
    std::string entry;
    SiteKind kind{};
    std::string file;
    std::string format;  // Only if there is no file.

    auto operator<=>(const Lineage&) const = default;
  };

  void FindEarlierVersion(const Definitions& definitions, NewSites& added);

  size_t shaders_seen_ = 0;
  size_t sites_seen_ = 0;
  std::map<ShaderId, std::vector<SiteId>> held_;
  std::map<Lineage, std::vector<SiteId>> latest_;
};

}  // namespace shaderlog
