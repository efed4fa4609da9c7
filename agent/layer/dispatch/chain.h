// pNext chains.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace shaderlog::agent {

template <typename Struct>
const Struct* FindInChain(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Struct*>(link);
}

// Changes a chain without writing to the program's structs, which may be read-only or shared between threads.
// It copies them up to the last one that is edited, and leaves the rest linked as they are.
class ChainEditor {
 public:
  // `head` is the pNext of our own copy of the struct that the chain extends. It is valid while this lives.
  explicit ChainEditor(const void*& head) : head_(head) {}

  // A writable copy of the struct of that type, or null if the chain has none.
  template <typename Struct>
  Struct* Edit(VkStructureType type) {
    return reinterpret_cast<Struct*>(CopyThrough(type));
  }

  // The same, but adds a zeroed struct if there is none.
  template <typename Struct>
  Struct& EditOrAdd(VkStructureType type) {
    Struct* found = Edit<Struct>(type);
    return found != nullptr ? *found : *reinterpret_cast<Struct*>(Prepend(type));
  }

 private:
  VkBaseOutStructure* CopyThrough(VkStructureType type);
  VkBaseOutStructure* Prepend(VkStructureType type);
  VkBaseOutStructure* Copy(const VkBaseOutStructure& link);
  VkBaseOutStructure* Allocate(size_t bytes);

  const void*& head_;
  std::vector<std::unique_ptr<std::byte[]>> copies_;
};

}  // namespace shaderlog::agent
