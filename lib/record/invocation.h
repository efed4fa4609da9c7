// How a record names the invocation that wrote it.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "lib/record/stage.h"

namespace shaderlog {

using Extent = std::array<uint32_t, 3>;
using Point = std::array<uint64_t, 3>;

// The shape of a dispatch, or of a ray launch, whose workgroups count as single invocations.
// All zeros where a stage has no grid, or it isn't known.
struct Grid {
  Extent groups{};
  Extent group_size{};

  bool operator==(const Grid&) const = default;

  uint64_t width() const { return uint64_t{groups[0]} * group_size[0]; }
  uint64_t height() const { return uint64_t{groups[1]} * group_size[1]; }
  bool IsKnown() const { return width() != 0 && height() != 0 && group_size[2] != 0; }
  // Returns the number of invocations, or the largest uint64_t if that overflows.
  uint64_t invocations() const;

  uint64_t ThreadAt(const Point& global) const {
    return global[0] + width() * (global[1] + height() * global[2]);
  }
  // These two need a known grid.
  Point GlobalOf(uint64_t thread) const;
  Point WorkgroupOf(const Point& global) const {
    return {global[0] / group_size[0], global[1] / group_size[1], global[2] / group_size[2]};
  }
};

// A record holds its invocation as one 64-bit key, by which records are also sorted:
//
//   compute, task, mesh, ray tracing   the thread number
//   vertex                             PairKey(vertex, instance)
//   fragment                           PairKey(x, y)
//   tess-control, geometry             PairKey(invocation, primitive)
//   tess-eval                          PairKey(0, primitive)
constexpr uint64_t kNoInvocation = std::numeric_limits<uint64_t>::max();
constexpr uint64_t PairKey(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }
constexpr bool IsKeyedByThread(Stage stage) { return HasWorkgroups(stage) || IsRayTracing(stage); }

// The ids that an invocation key stands for. Those that a stage lacks are absent.
struct InvocationIds {
  std::optional<uint64_t> thread;
  std::optional<Point> global, workgroup, local;
  std::optional<Point> pixel;  // z is 0.
  std::optional<uint64_t> vertex, instance, primitive, invocation;
};

InvocationIds ExpandKey(Stage stage, const Grid& grid, uint64_t key);

}  // namespace shaderlog
