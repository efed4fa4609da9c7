// Each block records the range of each field within it. A search uses those to rule blocks out unread.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "lib/base/enum_names.h"
#include "lib/record/batch.h"
#include "lib/record/command.h"
#include "lib/record/filter.h"

namespace shaderlog::daemon {

// Results are sorted by the first kSortFieldCount of these.
enum class Field : uint8_t {
  kPosition,
  kDispatch,
  kSubmit,
  kStage,
  kInvocation,
  kFrame,
  kTime,
  kSite,
  kLevel,
  kThread,
  kInstance,
  kGlobalX,
  kGlobalY,
  kGlobalZ,
  kWorkgroupX,
  kWorkgroupY,
  kWorkgroupZ,
  kPixelX,
  kPixelY,
};
constexpr size_t kSortFieldCount = 5;
constexpr size_t kFieldCount = 19;

inline constexpr EnumNames<Field, kFieldCount> kFieldNames{
    {"position", "dispatch", "submit", "stage", "invocation", "frame", "time", "site", "level", "thread",
     "instance", "global_x", "global_y", "global_z", "workgroup_x", "workgroup_y", "workgroup_z", "pixel_x",
     "pixel_y"}};

// Stands for a dispatch, submit or frame that a record lacks. Such a record therefore sorts last.
constexpr uint64_t kAbsent = std::numeric_limits<uint64_t>::max();
constexpr Interval kEmptyInterval{kAbsent, 0};

// The ranges of the first `kCount` fields. A range may be wider than its values, but never narrower.
template <size_t kCount>
struct FieldRanges {
  FieldRanges() { ranges.fill(kEmptyInterval); }

  Interval& operator[](Field field) { return ranges[static_cast<size_t>(field)]; }
  const Interval& operator[](Field field) const { return ranges[static_cast<size_t>(field)]; }

  std::array<Interval, kCount> ranges;
};

using Bounds = FieldRanges<kFieldCount>;
using SortBounds = FieldRanges<kSortFieldCount>;

// These leave the range of positions empty, for the caller to set.
Bounds BoundsOf(const Batch& batch, const Definitions& definitions);
Bounds BoundsOf(std::span<const Command> commands);

// A block is wanted only if its range of `field` meets one of the intervals.
struct Constraint {
  Field field{};
  std::vector<Interval> wanted;
};

// If a record passes the filter, its block meets all of these constraints.
std::vector<Constraint> RecordConstraints(const Filter& filter);
// The same for the terms that choose sites.
std::vector<Constraint> SiteConstraints(const Filter& filter, const Definitions& definitions);
// If the origin of a command passes the filter, its block meets all of these constraints.
std::vector<Constraint> OriginConstraints(const Filter& filter);

}  // namespace shaderlog::daemon
