#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "agent/layer/pipelines/stage_rewriter.h"
#include "agent/layer/variants/deep_copy.h"

namespace shaderlog::agent {

// The probes of each shader that has any.
using ShaderProbes = std::map<ShaderId, Probes>;

// Whether every shader has in `all` the probes that it has in `some`.
bool Includes(const ShaderProbes& all, const ShaderProbes& some);
Probes UnionOf(const ShaderProbes& probes);

struct Variant;

// What it takes to make a pipeline, a library, or a group of linked shader objects again. It is complete
// before the program has the object.
struct Recipe {
  using Info = std::variant<std::monostate, const VkComputePipelineCreateInfo*,
                            const VkGraphicsPipelineCreateInfo*, std::span<const VkShaderCreateInfoEXT>>;

  std::vector<ShaderId> shaders;  // With those of its libraries.
  bool is_library = false;

  // Why it can't be made again, with any remedy. It then has no more than the probes that it was made with.
  std::string obstacle;
  ShaderProbes asked_when_made;
  ShaderProbes built_in;  // Those of them that found a place.

  // Only without an obstacle.
  DeepCopy memory;
  Info info;
  std::vector<RegisteredStages> stages;  // One for a pipeline, or one for each shader object.
  std::vector<ObjectHold> holds;         // For the handles in `info`.
  std::vector<std::shared_ptr<const Recipe>> libraries;
  bool discards = false;  // As in GraphicsState.

  // For a library: its latest variant, which the pipelines that link it share.
  mutable Mutex library_mutex;
  mutable std::weak_ptr<const Variant> library_variant GUARDED_BY(library_mutex);
};

}  // namespace shaderlog::agent
