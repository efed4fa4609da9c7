#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/layer/variants/recipe.h"

namespace shaderlog::agent {

// A pipeline, a library or a group of shader objects, made again with probes. Its handles are destroyed with
// it, so each recording that binds one must share its ownership.
struct Variant {
  Variant(const Driver& its_driver, VkObjectType its_type) : driver(its_driver), type(its_type) {}
  Variant(const Variant&) = delete;
  Variant& operator=(const Variant&) = delete;
  ~Variant();

  const Driver& driver;
  const VkObjectType type;
  std::vector<uint64_t> handles;      // One for each of the recipe's stages...
  std::vector<ShaderSetNeeds> needs;  // ...and the same.
  ShaderProbes probes;                // Those that found a place.
  std::vector<std::shared_ptr<const Variant>> libraries;
  std::vector<ObjectHold> holds;
};

// What came of asking for a recipe with probes.
struct Build {
  ShaderProbes wanted;
  std::shared_ptr<const Variant> variant;  // Null if the original has to do.
  std::string failure;                     // Why it lacks the probes, unless they just have no place in it.
  std::vector<std::string> remarks;        // As in ShaderFacts.
};

// Rewrites and compiles on the calling thread. If that fails, a notice says why too. Thread-safe.
Build BuildVariant(Device& device, const Recipe& recipe, ShaderProbes wanted);

}  // namespace shaderlog::agent
