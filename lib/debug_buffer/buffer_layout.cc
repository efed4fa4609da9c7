#include "lib/debug_buffer/buffer_layout.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "lib/base/units.h"
#include "lib/record/limits.h"

namespace shaderlog {
namespace {

constexpr uint32_t kMaxThreadDigits = 19;  // Any such number fits in 64 bits.

ElementLayout ParseElement(std::string_view text) {
  PrintfFormat format(std::string(text), TypesImpliedBy(text));
  if (!format.problem().empty()) Fail<UsageError>("{}", format.problem());
  if (format.words() > kMaxRecordWords) {
    Fail<UsageError>("its format has {} words of values, over the limit of {}", format.words(),
                     kMaxRecordWords);
  }
  return ElementLayout::Packed(std::move(format));
}

BufferLayout ParseParts(std::string_view kind, std::optional<std::string_view> detail) {
  using enum BufferLayout::Kind;
  if (kind == "append") {
    if (detail.value_or("").empty()) Fail<UsageError>("it needs a format, as in 'append:value=%u'");
    return {kAppend, ParseElement(*detail)};
  }
  if (kind == "slots") {
    if (!detail) return {kSlots};
    BufferLayout layout{kSlots, ParseElement(*detail)};
    if (layout.element->offsets.empty()) Fail<UsageError>("its format needs a conversion, as in 'slots:%u'");
    return layout;
  }
  if (kind != "text") Fail<UsageError>("use append:FORMAT, text, text:N, slots or slots:FORMAT");
  if (!detail) return {kText};
  const uint64_t digits = ParseNumber(*detail);
  if (digits < 1 || digits > kMaxThreadDigits) {
    Fail<UsageError>("a thread index has 1 to {} digits", kMaxThreadDigits);
  }
  return {kText, std::nullopt, static_cast<uint32_t>(digits)};
}

// Widens a value of 8 or 16 bits to the word that a record holds.
uint32_t Widen(ArgumentType type, uint32_t bits) {
  if (type.kind == ScalarKind::kFloat) return std::bit_cast<uint32_t>(FloatFromHalf(bits));
  const uint32_t sign = type.kind == ScalarKind::kSigned ? 1U << (type.bits - 1) : 0;
  return (bits ^ sign) - sign;
}

}  // namespace

ElementLayout ElementLayout::Packed(PrintfFormat format) {
  ElementLayout element{std::move(format)};
  for (const PrintfFormat::Argument& argument : element.format.arguments()) {
    for (uint32_t component = 0; component < argument.type.components; ++component) {
      element.offsets.push_back(element.stride);
      element.stride += argument.type.bits / 8;
    }
  }
  return element;
}

uint64_t ElementLayout::Extent() const {
  uint64_t extent = 0;
  auto offset = offsets.begin();
  for (const PrintfFormat::Argument& argument : format.arguments()) {
    for (uint32_t component = 0; component < argument.type.components; ++component) {
      extent = std::max(extent, uint64_t{*offset++} + argument.type.bits / 8);
    }
  }
  return extent;
}

void ElementLayout::Gather(const char* element, std::span<uint32_t> words) const {
  uint32_t* word = words.data();
  auto offset = offsets.begin();
  for (const PrintfFormat::Argument& argument : format.arguments()) {
    const ArgumentType type = argument.type;
    for (uint32_t component = 0; component < type.components; ++component) {
      *word = 0;
      std::memcpy(word, element + *offset++, type.bits / 8);
      if (type.bits < 32) *word = Widen(type, *word);
      word += type.words_per_component();
    }
  }
}

BufferLayout BufferLayout::Parse(std::string_view text) {
  if (text.size() > kMaxTextBytes) {
    Fail<UsageError>("a layout of {} bytes is over the limit of {}", text.size(), kMaxTextBytes);
  }
  const size_t colon = text.find(':');
  try {
    return ParseParts(text.substr(0, colon),
                      colon == std::string_view::npos ? std::nullopt : std::optional(text.substr(colon + 1)));
  } catch (const UsageError& error) {
    Fail<UsageError>("bad layout '{}': {}", text.substr(0, kMaxLabelBytes), error.what());
  }
}

}  // namespace shaderlog
