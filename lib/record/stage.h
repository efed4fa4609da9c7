#pragma once

#include <cstdint>

#include "lib/base/enum_names.h"

namespace shaderlog {

// In pipeline order, which is how a command's records are listed. The numbers are stored.
enum class Stage : uint8_t {
  kVertex,
  kTessControl,
  kTessEval,
  kGeometry,
  kTask,
  kMesh,
  kFragment,
  kCompute,
  kRayGen,
  kIntersection,
  kAnyHit,
  kClosestHit,
  kMiss,
  kCallable,
  kHost,  // Not a shader: the record has no invocation.
};

inline constexpr EnumNames<Stage, 15> kStageNames{{"vertex", "tess-control", "tess-eval", "geometry", "task",
                                                   "mesh", "fragment", "compute", "raygen", "intersection",
                                                   "any-hit", "closest-hit", "miss", "callable", "host"}};

constexpr bool HasWorkgroups(Stage stage) {
  return stage == Stage::kCompute || stage == Stage::kTask || stage == Stage::kMesh;
}

constexpr bool IsRayTracing(Stage stage) { return stage >= Stage::kRayGen && stage <= Stage::kCallable; }

// Returns the stage whose invocation ids this stage's records carry. Every shader that a ray runs counts as
// the invocation that launched the ray, so their records stay in the order in which they ran.
constexpr Stage InvokingStage(Stage stage) { return IsRayTracing(stage) ? Stage::kRayGen : stage; }

}  // namespace shaderlog
