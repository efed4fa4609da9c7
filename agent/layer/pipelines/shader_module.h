#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "agent/capture/shader_registry.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// A module reaches the driver as it is. The layer keeps its code until a pipeline picks an entry point.
// Thread-safe.
struct ShaderModule {
  ShaderModule(const void* words, size_t bytes);

  // The name may come before or after the pipelines that use the module.
  void Name(std::string_view name, ShaderRegistry& registry);
  void AddShader(ShaderId shader, ShaderRegistry& registry);
  // As in ShaderRegistry, but it keeps a result without probes for the module's later pipelines.
  SharedCode Rewrite(const ShaderSource& source, const ShaderFacts& facts);

  const std::vector<uint32_t> code;
  const uint64_t hash;

 private:
  Mutex mutex_;
  std::string name_ GUARDED_BY(mutex_);
  std::map<ShaderId, SharedCode> shaders_ GUARDED_BY(mutex_);  // The code is null until it is rewritten.
};

}  // namespace shaderlog::agent
