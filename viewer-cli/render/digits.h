// Writes 32-bit numbers as text, eight digits at a time in the bytes of one 64-bit number. Digits are most of
// the cost of printing a record, and std::to_chars finds them in a loop.
//
// Each function returns the end of the text, and may overwrite up to kDigitsAtOnce bytes past that.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

namespace shaderlog::cli {

constexpr int kDigitsAtOnce = 8;

namespace digits {

static_assert(std::endian::native == std::endian::little);

constexpr uint32_t kNineDigits = 100'000'000;
constexpr uint64_t kEachByte = 0x0101010101010101;

// Returns the decimal digits of a number under kNineDigits, the first in the lowest byte. It splits the
// number in halves three times. Each multiplication and shift divides all the parts at once, by 100 and then
// by 10.
inline uint64_t Decimal(uint32_t number) {
  const uint64_t fours = number / 10'000 | uint64_t{number % 10'000} << 32;
  const uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007F0000007F;
  const uint64_t pairs = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
  return tens | (pairs - 10 * tens) << 8;
}

// The same for hexadecimal digits, of any number.
inline uint64_t Hexadecimal(uint32_t number) {
  const uint64_t fours = number >> 16 | uint64_t{number & 0xFFFF} << 32;
  const uint64_t pairs = (fours >> 8 | fours << 16) & 0x00FF00FF00FF00FF;
  return (pairs >> 4 | pairs << 8) & 0x0F * kEachByte;
}

// Writes the last `count` digits, of which there must be 1 to kDigitsAtOnce.
inline char* WriteLast(char* out, uint64_t digits, int count) {
  const uint64_t text = (digits + '0' * kEachByte) >> 8 * (kDigitsAtOnce - count);
  std::memcpy(out, &text, sizeof text);
  return out + count;
}

}  // namespace digits

// Writes a number that has up to `count` decimal digits, with zeros ahead of it. `count` must be 1 to 10.
inline char* WriteDigits(char* out, uint32_t number, int count) {
  if (count <= kDigitsAtOnce) return digits::WriteLast(out, digits::Decimal(number), count);
  out = digits::WriteLast(out, digits::Decimal(number / digits::kNineDigits), count - kDigitsAtOnce);
  return digits::WriteLast(out, digits::Decimal(number % digits::kNineDigits), kDigitsAtOnce);
}

// Counting by branches lets the processor start on the text that follows before the digits are known.
inline char* WriteDecimal(char* out, uint32_t number) {
  if (number < 10) {
    *out = static_cast<char>('0' + number);
    return out + 1;
  }
  int count = 2;
  for (uint64_t power = 100; number >= power; power *= 10) ++count;
  return WriteDigits(out, number, count);
}

// Pads the number with zeros to `width`, which must be at most kDigitsAtOnce.
inline char* WriteHex(char* out, uint32_t number, int width) {
  const uint64_t all = digits::Hexadecimal(number);
  const uint64_t letters =
      (all + 6 * digits::kEachByte) >> 4 & digits::kEachByte;  // 1 for each digit over 9.
  const int count = std::max(width, kDigitsAtOnce - std::countl_zero(number | 1) / 4);
  return digits::WriteLast(out, all + ('a' - '0' - 10) * letters, count);
}

}  // namespace shaderlog::cli
