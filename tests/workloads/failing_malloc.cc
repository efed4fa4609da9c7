// Preloaded, it fails one allocation that shaderlog's layer makes within a call of the program's main thread.
//
// Places that allocate are told apart by their stacks, and numbered from 1 as they are first met. The
// variable FAIL_ALLOCATION names the place that fails, once. At exit this prints how many it has met.
#include <dlfcn.h>
#include <execinfo.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>
#include <utility>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): glibc's name.
extern "C" void* __libc_malloc(size_t size);

namespace {

using Stack = std::array<void*, 12>;

size_t places = 0;
bool is_deciding = false;  // Deciding allocates too.

bool ShouldFail(const void* caller) {
  Dl_info library{};
  if (dladdr(caller, &library) == 0 || std::strstr(library.dli_fname, "VkLayer_shaderlog") == nullptr)
    return false;
  static auto* const seen = new std::set<Stack>;
  Stack stack{};
  backtrace(stack.data(), stack.size());
  if (!seen->insert(stack).second) return false;
  const char* chosen = std::getenv("FAIL_ALLOCATION");
  ++places;
  return chosen != nullptr && std::strtoul(chosen, nullptr, 10) == places;
}

__attribute__((destructor)) void Report() { std::fprintf(stderr, "failing_malloc: places=%zu\n", places); }

}  // namespace

extern "C" __attribute__((visibility("default"))) void* malloc(size_t size) noexcept {
  if (gettid() == getpid() && !std::exchange(is_deciding, true)) {
    const bool fails = ShouldFail(__builtin_return_address(0));
    is_deciding = false;
    if (fails) return nullptr;
  }
  return __libc_malloc(size);
}
