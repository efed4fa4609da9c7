// How the bytes of a program's own debug buffer make records. docs/buffers.md has the syntax.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/printf/printf_format.h"

namespace shaderlog {

// Says where each argument of a format lies within one element of a buffer.
struct ElementLayout {
  // Returns the layout in which the arguments follow each other as whole words, with no padding.
  static ElementLayout Packed(PrintfFormat format);

  // Returns the offset in bytes just past an element's last value.
  uint64_t Extent() const;
  // Copies an element's values into `words`, which must hold format.words(). `element` must have Extent()
  // bytes.
  void Gather(const char* element, std::span<uint32_t> words) const;

  PrintfFormat format;
  std::vector<uint32_t> offsets;  // The byte offset of each component of each argument.
  uint32_t stride = 0;            // At least Extent().
  uint32_t start = 0;             // The byte offset of the first element in its buffer.
};

// A parsed layout, such as "append:x=%f", "text:3" or "slots".
struct BufferLayout {
  enum class Kind : uint8_t { kAppend, kText, kSlots };

  // Throws a UsageError that says what is wrong.
  static BufferLayout Parse(std::string_view text);

  // Whether a count says how much has been written.
  bool is_counted() const { return kind != Kind::kSlots; }
  // Whether the caller must still set `element` from a shader's types.
  bool needs_reflection() const { return kind == Kind::kSlots && !element; }

  Kind kind = Kind::kText;
  std::optional<ElementLayout> element;  // For kAppend, what follows the thread index.
  uint32_t thread_digits = 0;            // The N of "text:N".
};

}  // namespace shaderlog
