#include "agent/layer/dispatch/chain.h"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "agent/layer/dispatch/registry.h"
#include "lib/base/error.h"

namespace shaderlog::agent {

VkBaseOutStructure* ChainEditor::CopyThrough(VkStructureType type) {
  if (FindInChain<void>(head_, type) == nullptr) return nullptr;
  VkBaseOutStructure* previous = nullptr;
  while (previous == nullptr || previous->sType != type) {
    auto* link =
        previous != nullptr ? previous->pNext : static_cast<VkBaseOutStructure*>(const_cast<void*>(head_));
    const auto is_link = [&](const auto& copy) { return static_cast<void*>(copy.get()) == link; };
    if (std::ranges::none_of(copies_, is_link)) {
      link = Copy(*link);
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
  VkBaseOutStructure* link = Allocate(SizeOf(type).value());
  *link = {type, static_cast<VkBaseOutStructure*>(const_cast<void*>(head_))};
  head_ = link;
  return link;
}

// A struct that is newer than this build has no known size, so its copy takes whatever follows it too. The
// kernel makes that copy, since it stops at the end of readable memory.
VkBaseOutStructure* ChainEditor::Copy(const VkBaseOutStructure& link) {
  if (const std::optional<size_t> size = SizeOf(link.sType))
    return static_cast<VkBaseOutStructure*>(std::memcpy(Allocate(*size), &link, *size));

  // The smallest page, and many times the largest struct that a program fills.
  constexpr size_t kBytes = 4096;
  auto* first = reinterpret_cast<char*>(const_cast<VkBaseOutStructure*>(&link));
  const size_t in_first_page = kBytes - reinterpret_cast<uintptr_t>(first) % kBytes;
  const iovec from[] = {{first, in_first_page}, {first + in_first_page, kBytes - in_first_page}};
  const iovec to{Allocate(kBytes), kBytes};
  if (process_vm_readv(getpid(), &to, 1, from, std::size(from), 0) < 0) {
    FailErrno("copy a struct that is newer than this build");
  }
  return static_cast<VkBaseOutStructure*>(to.iov_base);
}

VkBaseOutStructure* ChainEditor::Allocate(size_t bytes) {
  return reinterpret_cast<VkBaseOutStructure*>(
      copies_.emplace_back(std::make_unique<std::byte[]>(bytes)).get());
}

}  // namespace shaderlog::agent
