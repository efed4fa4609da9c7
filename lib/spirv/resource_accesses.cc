#include "lib/spirv/resource_accesses.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "lib/spirv/buffer_accesses.h"
#include "lib/spirv/image_accesses.h"

namespace shaderlog::spirv {
namespace {

struct MergedAccess {
  ResourceAccess access;
  std::vector<FoundAccess*> parts;
  size_t measures = 0;
};

void Widen(ResourceAccess& access, const ResourceAccess& other) {
  access.begin = std::min(access.begin, other.begin);
  access.end = std::max(access.end, other.end);
}

std::vector<MergedAccess> MergeAccesses(std::span<FoundAccess> all) {
  std::map<std::tuple<DescriptorNumber, BufferUse, Resource, uint32_t>, std::vector<MergedAccess>> by_use;
  for (FoundAccess& found : all) {
    const ResourceAccess& access = found.access;
    std::vector<MergedAccess>& ranges =
        by_use[{access.descriptor, access.use, access.resource, access.elements}];
    auto range = std::ranges::find_if(ranges, [&](const MergedAccess& known) {
      return known.access.begin <= access.begin && access.end <= known.access.end;
    });
    if (range == ranges.end()) {
      if (ranges.size() < ResourceAccesses::kMaxRanges) ranges.push_back({access});
      range = ranges.end() - 1;
      Widen(range->access, access);
    }
    range->parts.push_back(&found);
  }
  std::vector<MergedAccess> merged;
  for (auto& [key, ranges] : by_use) std::ranges::move(ranges, std::back_inserter(merged));
  return merged;
}

bool IsMeasurable(const ResourceAccess& access) {
  return access.resource == Resource::kStorageBuffer || access.resource == Resource::kStorageImage ||
         access.elements > 1;
}

// Deals the measures out, one at a time. A fixed place gains little from one, so those come last.
void ShareOutMeasures(std::span<MergedAccess> merged) {
  size_t left = ResourceAccesses::kMaxMeasures;
  for (const bool is_computed : {true, false}) {
    for (size_t round = 0; round < ResourceAccesses::kMaxMeasures; ++round) {
      for (MergedAccess& one : merged) {
        if (left == 0 || !IsMeasurable(one.access) ||
            std::ranges::any_of(one.parts, &FoundAccess::is_computed) != is_computed ||
            one.measures == one.parts.size()) {
          continue;
        }
        ++one.measures;
        --left;
      }
    }
  }
}

// Neighbouring instructions share a measure if there are too few.
void AddMeasures(const MergedAccess& merged, size_t index, std::vector<Measure>& measures) {
  const size_t first = measures.size();
  for (size_t i = 0; merged.measures != 0 && i < merged.parts.size(); ++i) {
    FoundAccess& part = *merged.parts[i];
    const size_t number = first + i * merged.measures / merged.parts.size();
    if (number == measures.size()) measures.push_back({part.access, index});
    Widen(measures[number].access, part.access);
    measures[number].is_computed |= part.is_computed;
    part.measure = number;
  }
}

}  // namespace

FoundAccesses FindAccesses(const Module& module, EntryPoint entry) {
  const std::vector<std::span<const Instruction>> bodies = ReachableFunctions(module, entry);
  FoundAccesses found;
  FindBufferAccesses(module, bodies, found);
  FindImageAccesses(module, bodies, entry.stage(), found);
  return found;
}

ResourceAccesses SummarizeAccesses(FoundAccesses& found, Stage stage) {
  std::vector<MergedAccess> merged = MergeAccesses(found.accesses);
  if (!IsRayTracing(stage)) ShareOutMeasures(merged);
  ResourceAccesses summary{.unchecked = found.unchecked};
  for (const MergedAccess& one : merged) {
    AddMeasures(one, summary.accesses.size(), summary.measures);
    summary.accesses.push_back(one.access);
  }
  return summary;
}

ResourceAccesses ResourceAccessesOf(const Module& module, EntryPoint entry) {
  FoundAccesses found = FindAccesses(module, entry);
  return SummarizeAccesses(found, entry.stage());
}

}  // namespace shaderlog::spirv
