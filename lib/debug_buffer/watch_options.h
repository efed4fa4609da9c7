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

// Selects a buffer by its debug name, or by SET.BINDING.
struct BufferPick {
  // Throws a UsageError.
  static BufferPick Parse(std::string_view text);

  std::string text;
  std::optional<BindingNumber> binding;
};

// One --watch option: NAME=LAYOUT or SET.BINDING=LAYOUT.
struct Watch {
  // Throws a UsageError if the buffer or the layout is invalid.
  static Watch Parse(std::string_view text);

  BufferPick buffer;
  std::string layout;
};

enum class WatchEvery : uint8_t { kBatch, kDispatch };

inline constexpr EnumNames<WatchEvery, 2> kWatchEveryNames{{"batch", "dispatch"}};

struct WatchOptions {
  std::vector<Watch> watches;
  // The Nth cursor holds the count of the Nth watch that has one. One extra cursor may follow, for the
  // buffers whose debug names give their layouts.
  std::vector<BufferPick> cursors;
  WatchEvery every = WatchEvery::kBatch;
};

// Throws a UsageError if there are cursors that nothing can use.
void CheckCursors(const WatchOptions& options);

}  // namespace shaderlog
