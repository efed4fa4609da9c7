#pragma once

#include <vulkan/vk_layer.h>

#include "agent/layer/chain.h"

namespace shaderlog::agent {

// One of the structs that the loader adds to the chain of a create info. Layers are meant to write to them.
template <typename LoaderInfo>
LoaderInfo* FindLoaderInfo(const void* chain, VkStructureType type, VkLayerFunction function) {
  const auto* info = FindInChain<LoaderInfo>(chain, type);
  while (info != nullptr && info->function != function) info = FindInChain<LoaderInfo>(info->pNext, type);
  return const_cast<LoaderInfo*>(info);
}

}  // namespace shaderlog::agent
