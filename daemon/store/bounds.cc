#include "daemon/store/bounds.h"

#include <algorithm>

#include "lib/base/vectorized.h"
#include "lib/filter/selection.h"
#include "lib/record/progression.h"

namespace shaderlog::daemon {
namespace {

void Widen(Interval& range, Interval other) {
  range = {std::min(range.first, other.first), std::max(range.last, other.last)};
}

void Widen(Interval& range, uint64_t value) { Widen(range, {value, value}); }

Field Axis(Field x, size_t axis) { return static_cast<Field>(static_cast<size_t>(x) + axis); }

void AddOrigin(Bounds& bounds, const Origin& origin) {
  Widen(bounds[Field::kDispatch], origin.dispatch.value_or(kAbsent));
  Widen(bounds[Field::kSubmit], origin.submit.value_or(kAbsent));
  Widen(bounds[Field::kFrame], origin.frame.value_or(kAbsent));
  Widen(bounds[Field::kTime], origin.time);
}

SHADERLOG_VECTORIZED Interval RangeOf(std::span<const uint64_t> keys) {
  uint64_t least = kAbsent;
  uint64_t greatest = 0;
  for (const uint64_t key : keys) {
    least = key < least ? key : least;
    greatest = key > greatest ? key : greatest;
  }
  return {least, greatest};
}

void AddHalves(Interval& low, Interval& high, std::span<const uint64_t> keys) {
  for (const uint64_t key : keys) {
    Widen(low, key & 0xFFFFFFFF);
    Widen(high, key >> 32);
  }
}

// Returns the box around the threads' global ids. It divides once for each line of the grid, not for each
// thread.
Box GlobalBox(const Grid& grid, std::span<const uint64_t> threads) {
  Box box{kEmptyInterval, kEmptyInterval, kEmptyInterval};
  for (size_t i = 0; i < threads.size();) {
    const Point global = grid.GlobalOf(threads[i]);
    const uint64_t line = threads[i] - global[0];
    for (; i < threads.size() && threads[i] >= line && threads[i] - line < grid.width(); ++i) {
      Widen(box[0], threads[i] - line);
    }
    Widen(box[1], global[1]);
    Widen(box[2], global[2]);
  }
  return box;
}

void AddInvocations(Bounds& bounds, const Section& section, std::span<const uint64_t> keys) {
  const Interval range = IsConsecutive(keys) ? Interval{keys.front(), keys.back()} : RangeOf(keys);
  Widen(bounds[Field::kInvocation], range);
  if (section.stage == Stage::kVertex) AddHalves(bounds[Field::kThread], bounds[Field::kInstance], keys);
  if (section.stage == Stage::kFragment) AddHalves(bounds[Field::kPixelX], bounds[Field::kPixelY], keys);
  if (!IsKeyedByThread(section.stage)) return;

  Widen(bounds[Field::kThread], range);
  const Grid& grid = section.grid;
  if (!grid.IsKnown()) return;
  const Box box = range.last < grid.width() ? Box{range, {0, 0}, {0, 0}} : GlobalBox(grid, keys);
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint32_t size = grid.group_size[axis];
    Widen(bounds[Axis(Field::kGlobalX, axis)], box[axis]);
    Widen(bounds[Axis(Field::kWorkgroupX, axis)], {box[axis].first / size, box[axis].last / size});
  }
}

// Adds a constraint. A long list of intervals becomes one that spans them all, to keep the search simple.
void Require(std::vector<Constraint>& constraints, Field field, std::vector<Interval> wanted) {
  constexpr size_t kMaxIntervals = 32;
  if (wanted.size() > kMaxIntervals) {
    Interval hull = kEmptyInterval;
    for (const Interval& interval : wanted) Widen(hull, interval);
    wanted = {hull};
  }
  if (!wanted.empty()) constraints.push_back({field, std::move(wanted)});
}

void RequireBoxes(std::vector<Constraint>& constraints, Field x, size_t axes, std::span<const Box> boxes) {
  for (size_t axis = 0; axis < axes; ++axis) {
    std::vector<Interval> wanted;
    for (const Box& box : boxes) wanted.push_back(box[axis]);
    Require(constraints, Axis(x, axis), std::move(wanted));
  }
}

// Returns the ids of the sites that may pass. It ignores --shader, which may name a pipeline: only the block
// itself knows those.
std::vector<Interval> PossibleSites(Filter filter, const Definitions& definitions) {
  filter.shaders.clear();
  std::vector<Interval> ids = {{0, 0}};  // No site has id 0. An empty list would rule nothing out.
  for (const auto& site : definitions.sites()) {
    if (!MatchesSite(filter, *site) || !MatchesShader(filter, definitions.shader(site->shader))) continue;
    const auto id = static_cast<uint64_t>(site->id);
    if (ids.back().last + 1 == id) {
      ids.back().last = id;
    } else {
      ids.push_back({id, id});
    }
  }
  return ids;
}

}  // namespace

Bounds BoundsOf(const Batch& batch, const Definitions& definitions) {
  Bounds bounds;
  for (const Section& section : batch.sections) {
    AddOrigin(bounds, section.origin);
    Widen(bounds[Field::kStage], static_cast<uint64_t>(section.stage));
    AddInvocations(bounds, section,
                   std::span(batch.invocations).subspan(section.begin, section.end - section.begin));
  }
  for (const ValueTable& table : batch.tables) {
    Widen(bounds[Field::kSite], static_cast<uint64_t>(table.site));
    Widen(bounds[Field::kLevel], static_cast<uint64_t>(definitions.site(table.site).level));
  }
  return bounds;
}

Bounds BoundsOf(std::span<const Command> commands) {
  Bounds bounds;
  for (const Command& command : commands) AddOrigin(bounds, command.origin);
  return bounds;
}

std::vector<Constraint> OriginConstraints(const Filter& filter) {
  std::vector<Constraint> constraints;
  Require(constraints, Field::kDispatch, filter.dispatches);
  Require(constraints, Field::kSubmit, filter.submits);
  Require(constraints, Field::kFrame, filter.frames);
  if (filter.since || filter.until) {
    Require(constraints, Field::kTime, {{filter.since.value_or(0), filter.until.value_or(kAbsent)}});
  }
  return constraints;
}

std::vector<Constraint> RecordConstraints(const Filter& filter) {
  std::vector<Constraint> constraints = OriginConstraints(filter);
  Require(constraints, Field::kThread, filter.threads);
  Require(constraints, Field::kInstance, filter.instances);
  RequireBoxes(constraints, Field::kGlobalX, 3, filter.globals);
  if (!filter.last_workgroup) RequireBoxes(constraints, Field::kWorkgroupX, 3, filter.workgroups);
  RequireBoxes(constraints, Field::kPixelX, 2, filter.pixels);
  if (filter.level) Require(constraints, Field::kLevel, {{static_cast<uint64_t>(*filter.level)}});
  return constraints;
}

std::vector<Constraint> SiteConstraints(const Filter& filter, const Definitions& definitions) {
  std::vector<Constraint> constraints;
  if (filter.TestsSites()) Require(constraints, Field::kSite, PossibleSites(filter, definitions));
  return constraints;
}

}  // namespace shaderlog::daemon
