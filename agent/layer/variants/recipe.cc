#include "agent/layer/variants/recipe.h"

#include <algorithm>

namespace shaderlog::agent {

bool Includes(const ShaderProbes& all, const ShaderProbes& some) {
  return std::ranges::all_of(some, [&](const auto& entry) {
    const auto found = all.find(entry.first);
    return found != all.end() && found->second.Includes(entry.second);
  });
}

Probes UnionOf(const ShaderProbes& probes) {
  Probes all;
  for (const auto& [shader, its] : probes) all.Add(its);
  return all;
}

}  // namespace shaderlog::agent
