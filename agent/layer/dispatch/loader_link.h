#pragma once

#include <vulkan/vk_layer.h>

#include "agent/layer/dispatch/chain.h"

namespace shaderlog::agent {

// One of the structs that the loader adds to the chain of a create info. Layers are meant to write to them.
template <typename LoaderInfo>
LoaderInfo* FindLoaderInfo(const void* chain, VkStructureType type, VkLayerFunction function) {
  const auto* info = FindInChain<LoaderInfo>(chain, type);
  while (info != nullptr && info->function != function) info = FindInChain<LoaderInfo>(info->pNext, type);
  return const_cast<LoaderInfo*>(info);
}

bool IsCopyOfThisLayer(PFN_vkGetInstanceProcAddr entry);

// The link to the layer below, after taking any other copy of this layer out of the chain. The loader stacks
// one for each manifest that is turned on, and only the topmost is to capture.
template <typename LoaderInfo>
auto* LinkToNextLayer(LoaderInfo& info) {
  for (auto** link = &info.u.pLayerInfo; *link != nullptr;) {
    if (IsCopyOfThisLayer((*link)->pfnNextGetInstanceProcAddr)) {
      *link = (*link)->pNext;
    } else {
      link = &(*link)->pNext;
    }
  }
  return info.u.pLayerInfo;
}

}  // namespace shaderlog::agent
