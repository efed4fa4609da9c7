#include "viewer-cli/render/trace_fragments.h"

#include <algorithm>
#include <map>

namespace shaderlog::cli {

TracedCode::TracedCode(const Definitions& definitions) {
  std::map<std::pair<ShaderId, uint32_t>, SiteId> functions;
  std::set<std::pair<ShaderId, uint32_t>> called;
  SiteId function{};
  for (const auto& site : definitions.sites()) {
    if (const Step* step = site->step(); step != nullptr && step->block) {
      const BasicBlock& block = *step->block;
      if (block.label == block.function) function = functions[{site->shader, block.label}] = site->id;
      for (const uint32_t callee : block.calls) called.emplace(site->shader, callee);
    }
    function_of_.push_back(function);
  }
  for (const auto& [label, site] : functions) {
    if (!called.contains(label)) entry_points_.insert(site);
  }
}

std::vector<TracedFragment> TracedCode::SplitFragments(std::vector<TraceCell> cells) const {
  std::map<std::vector<uint32_t>, std::vector<TraceCell>> by_ids;
  for (TraceCell& cell : cells) by_ids[cell.extra_ids].push_back(std::move(cell));

  std::vector<TracedFragment> fragments;
  for (auto& [ids, alike] : by_ids) {
    std::vector<std::span<const TraceCell>> parts;
    for (auto begin = alike.begin(); begin != alike.end();) {
      const auto end = std::find_if(begin + 1, alike.end(), [&](const TraceCell& cell) {
        return entry_points_.contains(cell.site->id);
      });
      parts.emplace_back(begin, end);
      begin = end;
    }
    if (parts.size() > 1 && std::ranges::all_of(parts, [&](auto part) { return FollowsTheCode(part); })) {
      for (const auto part : parts) fragments.push_back({{part.begin(), part.end()}});
    } else {
      fragments.push_back({std::move(alike), parts.size()});
    }
  }
  return fragments;
}

// Whether a single invocation could have taken these steps. It goes forward within a block, and enters the
// next from the one that it was in.
bool TracedCode::FollowsTheCode(std::span<const TraceCell> cells) const {
  struct Place {
    uint32_t block = 0;
    SiteId step{};
  };
  std::map<SiteId, Place> places;  // By function.
  for (const TraceCell& cell : cells) {
    Place& place = places[FunctionOf(cell.site->id)];
    const std::optional<BasicBlock>& block = cell.site->step()->block;
    if (block ? cell.previous_block != 0 && cell.previous_block != place.block : cell.site->id <= place.step)
      return false;
    place = {block ? block->label : place.block, cell.site->id};
  }
  return true;
}

}  // namespace shaderlog::cli
