#include "viewer-cli/render/message_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace shaderlog::cli {
namespace {

// The longest value is DBL_MAX, with 309 digits, under the largest precision.
constexpr size_t kMaxValueBytes = 320 + Conversion::kMaxWidth;

// A float has 24 significant bits and 10^9 adds 21, so a double holds their product exactly.
constexpr std::array<uint32_t, 10> kPowersOfTen{1,      10,      100,      1000,      10000,
                                                100000, 1000000, 10000000, 100000000, 1000000000};

char* Copy(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

char* WriteDecimal(char* out, uint32_t number) { return std::to_chars(out, out + 10, number).ptr; }

template <uint32_t kBase>
char* WriteDigits(char* out, uint32_t number, int digits) {
  for (int place = digits - 1; place >= 0; --place, number /= kBase) {
    out[place] = "0123456789abcdef"[number % kBase];
  }
  return out + digits;
}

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
  return WriteDigits<10>(out, fraction, decimals);
}

}  // namespace

MessageWriter::MessageWriter(const PrintfFormat& format)
    : text_after_(format.text_after()), max_bytes_(text_after_.size()) {
  for (const PrintfFormat::Argument& argument : format.arguments()) {
    for (uint32_t component = 0; component < argument.type.components; ++component) {
      std::string_view text = argument.text_before;
      if (component != 0) text = ", ";
      steps_.push_back({text, &argument, component, MethodFor(argument)});
      max_bytes_ += text.size() + kMaxValueBytes;
    }
  }
}

std::string_view MessageWriter::Write(std::span<const uint32_t> words, std::string& scratch) const {
  if (scratch.size() < max_bytes_) scratch.resize(max_bytes_);
  char* out = scratch.data();
  for (const Step& step : steps_) out = WriteValue(Copy(out, step.text), step, words);
  return {scratch.data(), Copy(out, text_after_)};
}

MessageWriter::Method MessageWriter::MethodFor(const PrintfFormat::Argument& argument) {
  const Conversion& conversion = argument.conversion;
  if (argument.type.bits != 32) return Method::kGeneral;
  if (conversion == Conversion{'u'}) return Method::kUnsigned;
  if (conversion == Conversion{'d'} || conversion == Conversion{'i'}) return Method::kSigned;
  if (conversion ==
      Conversion{.letter = 'x', .zero_padded = conversion.width != 0, .width = conversion.width}) {
    return Method::kHex;
  }
  const int decimals = conversion.precision;
  if (conversion == Conversion{.letter = 'f', .precision = decimals} && decimals != 0 &&
      decimals < std::ssize(kPowersOfTen)) {
    return Method::kFixed;
  }
  return Method::kGeneral;
}

char* MessageWriter::WriteValue(char* out, const Step& step, std::span<const uint32_t> words) {
  const Conversion& conversion = step.argument->conversion;
  words = words.subspan(step.argument->first_word);
  switch (step.method) {
    case Method::kUnsigned:
      return WriteDecimal(out, words[step.component]);
    case Method::kSigned:
      return std::to_chars(out, out + 11, static_cast<int32_t>(words[step.component])).ptr;
    case Method::kHex: {
      const uint32_t number = words[step.component];
      return WriteDigits<16>(out, number, std::max(conversion.width, 8 - std::countl_zero(number | 1) / 4));
    }
    case Method::kFixed: {
      const int decimals = conversion.precision < 0 ? 6 : conversion.precision;
      if (char* end = WriteFixed(out, std::bit_cast<float>(words[step.component]), decimals)) return end;
      break;
    }
    case Method::kGeneral:
      break;
  }
  thread_local std::string text;  // Keeps its capacity.
  text.clear();
  AppendConverted(text, conversion, Scalar(step.argument->type, words, step.component));
  return Copy(out, text);
}

}  // namespace shaderlog::cli
