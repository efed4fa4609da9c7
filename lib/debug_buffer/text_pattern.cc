#include "lib/debug_buffer/text_pattern.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

namespace shaderlog {
namespace {

// A double holds this many decimal digits, whatever they are.
constexpr size_t kExactDigits = 15;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsInWord(char c) { return IsDigit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

size_t CountLeading(std::string_view text, std::string_view wanted = "0123456789") {
  return std::min(text.find_first_not_of(wanted), text.size());
}

// A number at the start of some text, and the conversion that prints it as it stands there.
struct Number {
  size_t length;
  std::string conversion;
  ScalarKind kind;
  uint64_t bits;
};

// Returns "%ld", or a padded conversion such as "%03ld" for "007".
std::string IntegerConversion(std::string_view digits, size_t length, char letter) {
  const bool is_padded = digits.size() > 1 && digits.front() == '0';
  return is_padded ? fmt::format("%0{}l{}", length, letter) : std::string{'%', 'l', letter};
}

std::optional<Number> ReadHexadecimal(std::string_view text) {
  const std::string_view lower = text.substr(0, CountLeading(text, "0123456789abcdef"));
  const std::string_view upper = text.substr(0, CountLeading(text, "0123456789ABCDEF"));
  const bool is_upper = upper.size() > lower.size();
  const std::string_view digits = is_upper ? upper : lower;
  if (digits.empty() || digits.size() > 16) return std::nullopt;
  uint64_t value = 0;
  std::from_chars(digits.begin(), digits.end(), value, 16);
  return Number{2 + digits.size(), "0x" + IntegerConversion(digits, digits.size(), is_upper ? 'X' : 'x'),
                ScalarKind::kUnsigned, value};
}

// Prefers %g, which gives "1.5" and "1.25" the same format. It uses %f where %g would print something else
// (trailing zeros and small numbers), and for six decimals, which most likely came from %f.
std::optional<Number> ReadFraction(std::string_view text, std::string_view whole, std::string_view decimals) {
  if (whole.size() + decimals.size() > kExactDigits || (whole.size() > 1 && whole.front() == '0')) {
    return std::nullopt;
  }
  double value = 0;
  std::from_chars(text.begin(), text.end(), value);
  const bool is_fixed = decimals.size() == 6 || decimals.ends_with('0') || decimals.starts_with("000");
  return Number{text.size(),
                fmt::format("%.{}{}", is_fixed ? decimals.size() : kExactDigits, is_fixed ? 'f' : 'g'),
                ScalarKind::kFloat, std::bit_cast<uint64_t>(value)};
}

std::optional<Number> ReadNumber(std::string_view text) {
  if (text.starts_with("0x")) return ReadHexadecimal(text.substr(2));
  const size_t sign = text.starts_with('-') ? 1 : 0;
  const std::string_view whole = text.substr(sign, CountLeading(text.substr(sign)));
  if (whole.empty()) return std::nullopt;
  const size_t length = sign + whole.size();
  if (const size_t decimals =
          text.substr(length).starts_with('.') ? CountLeading(text.substr(length + 1)) : 0) {
    return ReadFraction(text.substr(0, length + 1 + decimals), whole, text.substr(length + 1, decimals));
  }
  int64_t value = 0;
  const bool fits = length <= 20 && std::from_chars(text.begin(), text.end(), value).ec == std::errc();
  if (!fits || (sign != 0 && value == 0)) return std::nullopt;
  return Number{length, IntegerConversion(whole, length, 'd'), ScalarKind::kSigned,
                static_cast<uint64_t>(value)};
}

}  // namespace

TextPattern TextPattern::Of(std::string_view text) {
  TextPattern pattern;
  for (size_t at = 0; at < text.size();) {
    const bool may_be_number = (IsDigit(text[at]) || text[at] == '-') &&
                               (at == 0 || !IsInWord(text[at - 1])) &&
                               pattern.words.size() + 2 <= kMaxRecordWords;
    if (const std::optional<Number> number = may_be_number ? ReadNumber(text.substr(at)) : std::nullopt) {
      pattern.format += number->conversion;
      pattern.types.push_back({number->kind, 64});
      pattern.words.push_back(static_cast<uint32_t>(number->bits));
      pattern.words.push_back(static_cast<uint32_t>(number->bits >> 32));
      at += number->length;
    } else {
      if (text[at] == '%') pattern.format += '%';
      pattern.format += text[at];
      ++at;
    }
  }
  return pattern;
}

TextPattern TextPattern::Spelled(std::string_view text) {
  TextPattern pattern;
  for (const char c : text) {
    pattern.format += "%c";
    pattern.types.push_back({ScalarKind::kUnsigned, 8});
    pattern.words.push_back(static_cast<uint8_t>(c));
  }
  return pattern;
}

std::string_view TextPattern::Piece(std::string_view text, size_t limit) {
  if (text.size() <= limit) return text;
  size_t length = limit;
  while (length > limit - 3 && (text[length] & 0xC0) == 0x80) --length;
  return text.substr(0, length);
}

}  // namespace shaderlog
