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

// Where an element keeps the arguments of a format.
struct ElementLayout {
  // The arguments follow each other as whole words, with no padding.
  static ElementLayout Packed(PrintfFormat format);

  // How far into an element its values reach.
  uint64_t Extent() const;
  // Writes format.words() words. `element` must have Extent() bytes.
  void Gather(const char* element, std::span<uint32_t> words) const;

  PrintfFormat format;
  std::vector<uint32_t> offsets;  // In bytes, of each component of each argument.
  uint32_t stride = 0;            // At least Extent().
  uint32_t start = 0;             // Of the first element in its buffer.
};

struct BufferLayout {
  enum class Kind : uint8_t { kAppend, kText, kSlots };

  // Throws a UsageError that says what is wrong.
  static BufferLayout Parse(std::string_view text);

  // Whether a count says how much has been written.
  bool is_counted() const { return kind != Kind::kSlots; }
  // Whether its element has yet to come from a shader.
  bool needs_reflection() const { return kind == Kind::kSlots && !element; }

  Kind kind = Kind::kText;
  std::optional<ElementLayout> element;  // For kAppend, what follows the thread index.
  uint32_t thread_digits = 0;            // The N of "text:N".
};

}  // namespace shaderlog
