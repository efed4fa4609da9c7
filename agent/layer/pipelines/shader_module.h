#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lib/base/mutex.h"
#include "lib/record/definitions.h"

namespace shaderlog::agent {

class ShaderRegistry;

// A module reaches the driver as it is. The layer keeps its code until a pipeline picks an entry point.
// Thread-safe.
struct ShaderModule {
  ShaderModule(const void* words, size_t bytes);

  // The name may come before or after the pipelines that use the module.
  void Name(std::string_view name, ShaderRegistry& registry);
  void AddShader(ShaderId shader, ShaderRegistry& registry);

  const std::vector<uint32_t> code;
  const uint64_t hash;

 private:
  Mutex mutex_;
  std::string name_ GUARDED_BY(mutex_);
  std::vector<ShaderId> shaders_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
