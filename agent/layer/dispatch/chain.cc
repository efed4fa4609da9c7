#include "agent/layer/dispatch/chain.h"

#include <vulkan/vk_layer.h>

#include <algorithm>
#include <cstring>

#include "lib/base/error.h"

namespace shaderlog::agent {
namespace {

struct KnownStructure {
  VkStructureType type;
  size_t size;
};

constexpr KnownStructure kKnownStructures[] = {
    {VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, sizeof(VkLayerDeviceCreateInfo)},
#include "structure_sizes.inc"  // From the headers in use, by cmake/structure_sizes.cmake.
};

size_t SizeOf(VkStructureType type) {
  const auto* known = std::ranges::find(kKnownStructures, type, &KnownStructure::type);
  if (known == std::end(kKnownStructures)) {
    Fail(
        "the program uses structure type {}, which is newer than the Vulkan headers of this build; rebuild "
        "shaderlog with newer ones",
        static_cast<int>(type));
  }
  return known->size;
}

}  // namespace

VkBaseOutStructure* ChainEditor::CopyThrough(VkStructureType type) {
  if (FindInChain<void>(head_, type) == nullptr) return nullptr;
  VkBaseOutStructure* previous = nullptr;
  while (previous == nullptr || previous->sType != type) {
    auto* link =
        previous != nullptr ? previous->pNext : static_cast<VkBaseOutStructure*>(const_cast<void*>(head_));
    const auto is_link = [&](const auto& copy) { return static_cast<void*>(copy.get()) == link; };
    if (std::ranges::none_of(copies_, is_link)) {
      link = static_cast<VkBaseOutStructure*>(std::memcpy(Allocate(link->sType), link, SizeOf(link->sType)));
      if (previous != nullptr) {
        previous->pNext = link;
      } else {
        head_ = link;
      }
    }
    previous = link;
  }
  return previous;
}

VkBaseOutStructure* ChainEditor::Prepend(VkStructureType type) {
  VkBaseOutStructure* link = Allocate(type);
  *link = {type, static_cast<VkBaseOutStructure*>(const_cast<void*>(head_))};
  head_ = link;
  return link;
}

VkBaseOutStructure* ChainEditor::Allocate(VkStructureType type) {
  return reinterpret_cast<VkBaseOutStructure*>(
      copies_.emplace_back(std::make_unique<std::byte[]>(SizeOf(type))).get());
}

}  // namespace shaderlog::agent
