#include "lib/printf/argument.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace shaderlog {
namespace {

template <typename Number>
void AppendShortest(std::string& out, Number number) {
  std::array<char, 32> text;
  out.append(text.data(), std::to_chars(text.begin(), text.end(), number).ptr);
}

}  // namespace

bool ArgumentType::IsValid() const {
  return (bits == 8 || bits == 16 || bits == 32 || bits == 64) && components >= 1 &&
         components <= kMaxComponents;
}

std::string ArgumentType::Name() const {
  std::string name(kScalarKindNames[kind]);
  if (kind <= ScalarKind::kFloat) name += std::to_string(bits);
  if (components > 1) name += "x" + std::to_string(components);
  return name;
}

Scalar::Scalar(ArgumentType type, std::span<const uint32_t> words, uint32_t component) : type_(type) {
  const uint32_t width = type.words_per_component();
  if (width >= 1) raw_ = words[component * width];
  if (width == 2) raw_ |= uint64_t{words[component * width + 1]} << 32;
}

double Scalar::AsFloat() const {
  return type_.bits == 64 ? std::bit_cast<double>(raw_) : std::bit_cast<float>(static_cast<uint32_t>(raw_));
}

float FloatFromHalf(uint32_t half) {
  const int exponent = static_cast<int>(half >> 10 & 0x1F);
  const auto fraction = static_cast<float>(half & 0x3FF);
  const float magnitude = exponent == 0x1F ? (fraction == 0 ? INFINITY : NAN)
                          : exponent == 0  ? std::ldexp(fraction, -24)
                                           : std::ldexp(fraction + 1024, exponent - 25);
  return (half & 0x8000) != 0 ? -magnitude : magnitude;
}

void Scalar::AppendTo(std::string& out) const {
  switch (type_.kind) {
    case ScalarKind::kUnsigned:
    case ScalarKind::kBool:
    case ScalarKind::kPointer:
      return AppendNumber(out, AsUnsigned());
    case ScalarKind::kSigned:
      return AppendShortest(out, AsSigned());
    case ScalarKind::kFloat:
      // Devices differ in the sign that they give a NaN.
      if (std::isnan(AsFloat())) return AppendShortest(out, std::fabs(AsFloat()));
      if (type_.bits == 64) return AppendShortest(out, AsFloat());
      return AppendShortest(out, static_cast<float>(AsFloat()));
    case ScalarKind::kOpaque:
      out += '?';
  }
}

}  // namespace shaderlog
