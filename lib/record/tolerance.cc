#include "lib/record/tolerance.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace shaderlog {
namespace {

// How many floats of this many bits lie above zero up to `magnitude`.
uint64_t UlpsFromZero(double magnitude, uint8_t bits) {
  if (bits == 64) return std::bit_cast<uint64_t>(magnitude);
  const uint32_t single = std::bit_cast<uint32_t>(static_cast<float>(magnitude));
  if (bits == 32) return single;
  if (magnitude < 0x1p-14) return static_cast<uint64_t>(magnitude * 0x1p24);  // A subnormal half.
  return (single >> 13) - ((127 - 15) << 10);
}

bool AreClose(double a, double b, uint8_t bits, Tolerance tolerance) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return true;
  if (!std::isfinite(a) || !std::isfinite(b)) return false;
  if (std::abs(a - b) <= tolerance.absolute) return true;
  const uint64_t from_a = UlpsFromZero(std::abs(a), bits);
  const uint64_t from_b = UlpsFromZero(std::abs(b), bits);
  const uint64_t ulps = std::signbit(a) != std::signbit(b)
                            ? from_a + from_b
                            : std::max(from_a, from_b) - std::min(from_a, from_b);
  return tolerance.ulps != 0 && ulps <= tolerance.ulps;
}

long double ExactValue(const Scalar& value) {
  if (value.type().kind == ScalarKind::kFloat) return value.AsFloat();
  return value.type().kind == ScalarKind::kSigned ? static_cast<long double>(value.AsSigned())
                                                  : value.AsUnsigned();
}

}  // namespace

bool AreSameScalars(const Scalar& a, const Scalar& b, Tolerance tolerance) {
  const auto both_are = [&](ScalarKind kind) { return a.type().kind == kind && b.type().kind == kind; };
  if (both_are(ScalarKind::kPointer)) return true;
  if (!both_are(ScalarKind::kFloat)) return ExactValue(a) == ExactValue(b);
  return AreClose(a.AsFloat(), b.AsFloat(), std::min(a.type().bits, b.type().bits), tolerance);
}

}  // namespace shaderlog
