#include "lib/printf/printf_value.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

namespace shaderlog {
namespace {

// Formats one field at the end of `out`. The caller adds the sign and the base prefix, appends the digits,
// and calls Finish to pad the field.
class Field {
 public:
  Field(std::string& out, const Conversion& conversion)
      : out_(out), conversion_(conversion), start_(out.size()), digits_(start_) {}

  void Sign(bool negative) {
    if (negative) {
      out_ += '-';
    } else if (conversion_.positive_sign != '\0') {
      out_ += conversion_.positive_sign;
    }
    digits_ = out_.size();
  }

  void HexPrefix() {
    out_ += "0x";
    digits_ = out_.size();
  }

  void Finish(bool may_pad_with_zeros) {
    if (conversion_.letter >= 'A' && conversion_.letter <= 'Z') {
      for (char& c : std::span(out_).subspan(start_)) {
        if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
      }
    }
    const size_t length = out_.size() - start_;
    if (length >= static_cast<size_t>(conversion_.width)) return;
    const size_t padding = conversion_.width - length;
    if (conversion_.left_aligned) {
      out_.append(padding, ' ');
    } else if (conversion_.zero_padded && may_pad_with_zeros) {
      out_.insert(digits_, padding, '0');
    } else {
      out_.insert(start_, padding, ' ');
    }
  }

 private:
  std::string& out_;
  const Conversion& conversion_;
  size_t start_;
  size_t digits_;
};

void AppendInteger(std::string& out, const Conversion& conversion, const Scalar& value) {
  Field field(out, conversion);
  const char letter = conversion.letter;
  const int base = letter == 'o' ? 8 : letter == 'x' || letter == 'X' || letter == 'p' ? 16 : 10;
  uint64_t magnitude = value.AsUnsigned();
  if (letter == 'd' || letter == 'i') {
    const int64_t number = value.AsSigned();
    magnitude = number < 0 ? -static_cast<uint64_t>(number) : number;
    field.Sign(number < 0);
  }
  if (letter == 'p' || (base == 16 && conversion.alternate && magnitude != 0)) field.HexPrefix();

  std::array<char, 22> digits;
  auto count = std::to_chars(digits.begin(), digits.end(), magnitude, base).ptr - digits.data();
  if (magnitude == 0 && conversion.precision == 0) count = 0;
  if (conversion.precision > count) {
    out.append(conversion.precision - count, '0');
  } else if (base == 8 && conversion.alternate && (magnitude != 0 || count == 0)) {
    out += '0';
  }
  out.append(digits.data(), count);
  field.Finish(conversion.precision < 0);
}

void AppendDigits(std::string& out, double number, std::chars_format style, int precision) {
  std::array<char, 320 + Conversion::kMaxWidth> text;  // DBL_MAX has 309 digits.
  const char* end = precision < 0 ? std::to_chars(text.begin(), text.end(), number, style).ptr
                                  : std::to_chars(text.begin(), text.end(), number, style, precision).ptr;
  out.append(text.data(), end - text.data());
}

// %#g chooses its style as %g does, but keeps trailing zeros.
void AppendAlternateGeneral(std::string& out, double number, int precision) {
  const int decimals = std::max(precision, 1) - 1;
  std::string scientific;
  AppendDigits(scientific, number, std::chars_format::scientific, decimals);
  const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
  if (exponent < -4 || exponent > decimals) {
    out += scientific;
  } else {
    AppendDigits(out, number, std::chars_format::fixed, decimals - exponent);
  }
}

void AppendFloat(std::string& out, const Conversion& conversion, double number) {
  Field field(out, conversion);
  field.Sign(std::signbit(number));
  number = std::abs(number);
  if (!std::isfinite(number)) {
    out += std::isnan(number) ? "nan" : "inf";
    return field.Finish(false);
  }

  const size_t start = out.size();
  const int precision = conversion.precision < 0 ? 6 : conversion.precision;
  const char style = static_cast<char>(conversion.letter | 0x20);
  if (style == 'a') {
    field.HexPrefix();
    AppendDigits(out, number, std::chars_format::hex, conversion.precision);
  } else if (style == 'f') {
    AppendDigits(out, number, std::chars_format::fixed, precision);
  } else if (style == 'e') {
    AppendDigits(out, number, std::chars_format::scientific, precision);
  } else if (conversion.alternate) {
    AppendAlternateGeneral(out, number, precision);
  } else {
    AppendDigits(out, number, std::chars_format::general, precision);
  }
  if (conversion.alternate && out.find('.', start) == std::string::npos) {
    out.insert(std::min(out.find(style == 'a' ? 'p' : 'e', start), out.size()), 1, '.');
  }
  field.Finish(true);
}

}  // namespace

bool Conversion::IsForFloats() const {
  const char lower = static_cast<char>(letter | 0x20);
  return lower == 'f' || lower == 'e' || lower == 'g' || lower == 'a';
}

void AppendConverted(std::string& out, const Conversion& conversion, const Scalar& value) {
  if (conversion.IsForFloats()) return AppendFloat(out, conversion, value.AsFloat());
  if (conversion.letter != 'c' && conversion.letter != Conversion::kByType) {
    return AppendInteger(out, conversion, value);
  }
  Field field(out, conversion);
  if (conversion.letter == 'c') {
    out += static_cast<char>(value.AsUnsigned());
  } else {
    value.AppendTo(out);
  }
  field.Finish(false);
}

}  // namespace shaderlog
