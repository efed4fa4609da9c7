#include "agent/layer/dispatch/loader_link.h"

#include <dlfcn.h>

#include <string_view>

namespace shaderlog::agent {
namespace {

// The name of the library that holds an address, without its folder.
std::string_view LibraryAt(const void* address) {
  Dl_info info{};
  if (dladdr(address, &info) == 0 || info.dli_fname == nullptr) return {};
  const std::string_view path = info.dli_fname;
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

bool IsCopyOfThisLayer(PFN_vkGetInstanceProcAddr entry) {
  const std::string_view ours = LibraryAt(reinterpret_cast<const void*>(&LibraryAt));
  return !ours.empty() && LibraryAt(reinterpret_cast<const void*>(entry)) == ours;
}

}  // namespace shaderlog::agent
