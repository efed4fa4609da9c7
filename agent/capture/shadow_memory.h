#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "agent/capture/race_rules.h"

namespace shaderlog::agent {

// Remembers, for each scalar of workgroup memory or word of a buffer, the latest accesses of each site. The
// accesses must outlive it.
class ShadowMemory {
 public:
  using Rule = std::optional<RaceCause> (*)(const RacedAccess& known, const RacedAccess& access);
  using Report = std::function<void(const RacedAccess& known, const RacedAccess& access, RaceCause)>;

  // Reports at most one race with each site. It prefers one that isn't harmless.
  void Compare(const RacedAccess& access, Rule rule, const Report& report) const;
  void Add(const RacedAccess& access);
  void Clear() { cells_.clear(); }

 private:
  using Cell = std::pair<uint64_t, uint64_t>;  // The space, and the index within it.
  struct CellHash {
    size_t operator()(const Cell& cell) const { return cell.first * 0x9E3779B97F4A7C15 + cell.second; }
  };
  // A ring of one site's accesses.
  struct Touches {
    std::vector<const RacedAccess*> accesses;
    size_t newest = 0;
  };

  std::unordered_map<Cell, std::vector<Touches>, CellHash> cells_;
};

}  // namespace shaderlog::agent
