#include "lib/record/invocation.h"

namespace shaderlog {

uint64_t Grid::invocations() const {
  uint64_t count = 0;
  const bool overflows = __builtin_mul_overflow(width(), height(), &count) ||
                         __builtin_mul_overflow(count, uint64_t{groups[2]} * group_size[2], &count);
  return overflows ? kNoInvocation : count;
}

Point Grid::GlobalOf(uint64_t thread) const {
  if (thread < width()) return {thread, 0, 0};
  const uint64_t row = thread / width();
  return {thread % width(), row % height(), row / height()};
}

InvocationIds ExpandKey(Stage stage, const Grid& grid, uint64_t key) {
  InvocationIds ids;
  if (key == kNoInvocation) return ids;
  const uint64_t low = key & 0xFFFFFFFF;
  const uint64_t high = key >> 32;

  if (IsKeyedByThread(stage)) {
    ids.thread = key;
    if (!grid.IsKnown()) return ids;
    const Point& global = ids.global.emplace(grid.GlobalOf(key));
    if (!HasWorkgroups(stage)) return ids;
    const Point& workgroup = ids.workgroup.emplace(grid.WorkgroupOf(global));
    Point& local = ids.local.emplace();
    for (size_t axis = 0; axis < 3; ++axis)
      local[axis] = global[axis] - workgroup[axis] * grid.group_size[axis];
  } else if (stage == Stage::kVertex) {
    ids.thread = ids.vertex = low;
    ids.instance = high;
  } else if (stage == Stage::kFragment) {
    ids.pixel = Point{low, high, 0};
  } else if (stage != Stage::kHost) {
    ids.primitive = high;
    if (stage != Stage::kTessEval) ids.invocation = low;
  }
  return ids;
}

}  // namespace shaderlog
