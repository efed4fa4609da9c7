#include "viewer-cli/render/message_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

#include "viewer-cli/render/digits.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

// The longest value is DBL_MAX, with 309 digits, under the largest precision.
constexpr size_t kMaxValueBytes = 320 + Conversion::kMaxWidth;

// A float has 24 significant bits and 10^9 adds 21, so a double holds their product exactly.
constexpr std::array<uint32_t, 10> kPowersOfTen{1,      10,      100,      1000,      10000,
                                                100000, 1000000, 10000000, 100000000, 1000000000};

// Writes a float as %f does. Returns null if the number is too large for this method, or isn't finite.
char* WriteFixed(char* out, float number, int decimals) {
  const double magnitude = std::abs(number);
  if (!(magnitude < 4e9)) return nullptr;
  if (std::signbit(number)) *out++ = '-';
  auto whole = static_cast<uint32_t>(magnitude);
  const uint32_t scale = kPowersOfTen[decimals];
  // Adding 2^52 rounds to a whole number, ties to even, as printf does.
  auto fraction = static_cast<uint32_t>((magnitude - whole) * scale + 0x1p52 - 0x1p52);
  if (fraction == scale) {
    ++whole;
    fraction = 0;
  }
  out = WriteDecimal(out, whole);
  *out++ = '.';
  return WriteDigits(out, fraction, decimals);
}

}  // namespace

MessageWriter::Literal::Literal(std::string_view text) : text_(text) {
  text.copy(start_.data(), start_.size());
}

inline char* MessageWriter::Literal::CopyTo(char* out) const {
  if (text_.size() <= kShortBytes) {
    std::memcpy(out, start_.data(), kShortBytes);
  } else {
    std::memcpy(out, text_.data(), text_.size());
  }
  return out + text_.size();
}

MessageWriter::MessageWriter(const PrintfFormat& format)
    : text_after_(format.text_after()),
      max_bytes_(format.text_after().size() + Literal::kShortBytes),
      ends_line_(format.text_after().ends_with('\n')) {
  std::string_view ending = format.text_after();
  if (ends_line_) ending.remove_suffix(1);
  is_plain_ = IsPlain(ending);
  for (const PrintfFormat::Argument& argument : format.arguments()) {
    const Conversion& conversion = argument.conversion;
    is_plain_ &= IsPlain(argument.text_before) && conversion.letter != 'c';
    const Method method = MethodFor(argument);
    const int decimals = conversion.precision < 0 ? 6 : conversion.precision;
    for (uint32_t component = 0; component < argument.type.components; ++component) {
      std::string_view text = argument.text_before;
      if (component != 0) text = ", ";
      steps_.push_back({Literal(text), &argument, component, method, argument.first_word + component,
                        method == Method::kFixed ? decimals : conversion.width});
      max_bytes_ += text.size() + kMaxValueBytes;
    }
  }
}

MessageWriter::Method MessageWriter::MethodFor(const PrintfFormat::Argument& argument) {
  const Conversion& conversion = argument.conversion;
  if (argument.type.bits != 32) return Method::kGeneral;
  if (conversion == Conversion{'u'}) return Method::kUnsigned;
  if (conversion == Conversion{'d'} || conversion == Conversion{'i'}) return Method::kSigned;
  if (conversion ==
          Conversion{.letter = 'x', .zero_padded = conversion.width != 0, .width = conversion.width} &&
      conversion.width <= kDigitsAtOnce) {
    return Method::kHex;
  }
  const int decimals = conversion.precision;
  if (conversion == Conversion{.letter = 'f', .precision = decimals} && decimals != 0 &&
      decimals < std::ssize(kPowersOfTen)) {
    return Method::kFixed;
  }
  return Method::kGeneral;
}

char* MessageWriter::WriteGeneral(char* out, const Step& step, std::span<const uint32_t> words) {
  const PrintfFormat::Argument& argument = *step.argument;
  thread_local std::string text;  // Keeps its capacity.
  text.clear();
  AppendConverted(text, argument.conversion,
                  Scalar(argument.type, words.subspan(argument.first_word), step.component));
  return std::ranges::copy(text, out).out;
}

inline char* MessageWriter::WriteValue(char* out, const Step& step, std::span<const uint32_t> words) {
  if (step.method == Method::kGeneral) return WriteGeneral(out, step, words);
  const uint32_t word = words[step.word];
  if (step.method == Method::kUnsigned) return WriteDecimal(out, word);
  if (step.method == Method::kHex) return WriteHex(out, word, step.digits);
  if (step.method == Method::kSigned) {
    const bool is_negative = static_cast<int32_t>(word) < 0;
    *out = '-';
    return WriteDecimal(out + (is_negative ? 1 : 0), is_negative ? -word : word);
  }
  char* end = WriteFixed(out, std::bit_cast<float>(word), step.digits);
  return end != nullptr ? end : WriteGeneral(out, step, words);
}

inline char* MessageWriter::WriteTo(char* out, std::span<const uint32_t> words) const {
  for (const Step& step : steps_) out = WriteValue(step.text.CopyTo(out), step, words);
  return text_after_.CopyTo(out);
}

char* MessageWriter::WriteLine(char* out, std::span<const uint32_t> words) const {
  out = WriteTo(out, words);
  if (!ends_line_) *out++ = '\n';
  return out;
}

std::string_view MessageWriter::Write(std::span<const uint32_t> words, std::string& scratch) const {
  if (scratch.size() < max_bytes_) scratch.resize(max_bytes_);
  return {scratch.data(), WriteTo(scratch.data(), words)};
}

}  // namespace shaderlog::cli
