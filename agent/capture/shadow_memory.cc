#include "agent/capture/shadow_memory.h"

#include <algorithm>

namespace shaderlog::agent {
namespace {

// Two would do, but for subgroup barriers, fences and equal values, which excuse some pairs.
constexpr size_t kMaxTouches = 64;

// Returns the indices of the first and the last cell.
std::pair<uint64_t, uint64_t> CellsOf(const RacedAccess& access) {
  const uint64_t width = access.event->IsInBuffer() ? sizeof(uint32_t) : 1;
  return {access.range.first / width, (access.range.end - 1) / width};
}

}  // namespace

void ShadowMemory::Compare(const RacedAccess& access, Rule rule, const Report& report) const {
  // A vector races once, not once for each component.
  std::vector<std::pair<const RacedAccess*, RaceCause>> races;
  const auto [first, last] = CellsOf(access);
  for (uint64_t index = first; index <= last; ++index) {
    const auto cell = cells_.find({access.range.space, index});
    if (cell == cells_.end()) continue;
    for (const Touches& touches : cell->second) {
      const RacedAccess& sample = *touches.accesses.front();
      if (!MayRace(*sample.event, *access.event)) continue;
      auto race = std::ranges::find(races, sample.site, [](const auto& each) { return each.first->site; });
      for (const RacedAccess* known : touches.accesses) {
        if (race != races.end() && race->second != RaceCause::kSameValue) break;
        const std::optional<RaceCause> cause = rule(*known, access);
        if (cause && race == races.end()) race = races.insert(race, {known, *cause});
        if (cause && cause != RaceCause::kSameValue) *race = {known, *cause};
      }
    }
  }
  for (const auto& [known, cause] : races) report(*known, access, cause);
}

void ShadowMemory::Add(const RacedAccess& access) {
  const auto [first, last] = CellsOf(access);
  for (uint64_t index = first; index <= last; ++index) {
    std::vector<Touches>& cell = cells_[{access.range.space, index}];
    const auto own = std::ranges::find(cell, access.site,
                                       [](const Touches& touches) { return touches.accesses.front()->site; });
    if (own == cell.end()) {
      cell.push_back({{&access}});
      continue;
    }
    // A thread's repeated access takes the place of its last one, so that a loop evicts no other thread.
    const RacedAccess& newest = *own->accesses[own->newest];
    if (newest.thread != access.thread || newest.range != access.range || newest.store != access.store) {
      own->newest = (own->newest + 1) % kMaxTouches;
      own->accesses.resize(std::max(own->accesses.size(), own->newest + 1));
    }
    own->accesses[own->newest] = &access;
  }
}

}  // namespace shaderlog::agent
