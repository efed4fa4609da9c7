// Which of a program's own buffers the agent drains, and when. docs/buffers.md has the syntax.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/enum_names.h"

namespace shaderlog {

struct BindingNumber {
  uint32_t set = 0;
  uint32_t binding = 0;

  auto operator<=>(const BindingNumber&) const = default;
};

// A buffer's debug name, or SET.BINDING.
struct BufferPick {
  // Throws a UsageError.
  static BufferPick Parse(std::string_view text);

  std::string text;
  std::optional<BindingNumber> binding;
};

// PICK=LAYOUT
struct Watch {
  // Throws a UsageError, also for a bad layout.
  static Watch Parse(std::string_view text);

  BufferPick buffer;
  std::string layout;
};

enum class WatchEvery : uint8_t { kBatch, kDispatch };

inline constexpr EnumNames<WatchEvery, 2> kWatchEveryNames{{"batch", "dispatch"}};

struct WatchOptions {
  std::vector<Watch> watches;
  // They go with the counted watches, in order. One more serves the buffers whose names hold their layouts.
  std::vector<BufferPick> cursors;
  WatchEvery every = WatchEvery::kBatch;
};

// Throws a UsageError if there are cursors that nothing can use.
void CheckCursors(const WatchOptions& options);

}  // namespace shaderlog
