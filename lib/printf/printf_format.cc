#include "lib/printf/printf_format.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "lib/base/assert.h"

namespace shaderlog {
namespace {

constexpr std::string_view kDigits = "0123456789";

// "%[flags][width][.precision][vN][length]letter", as written.
struct Specifier {
  std::string_view text;
  Conversion conversion;
  int components = 1;
  bool uses_star = false;
  bool too_wide = false;
};

// Reads one conversion specifier.
class SpecifierScanner {
 public:
  // `text` starts with the percent sign.
  explicit SpecifierScanner(std::string_view text) : text_(text) {}

  std::optional<Specifier> Scan() {
    Conversion& conversion = specifier_.conversion;
    while (const char flag = Take("-+ #0")) {
      conversion.left_aligned |= flag == '-';
      conversion.alternate |= flag == '#';
      conversion.zero_padded |= flag == '0';
      if (flag == '+' || (flag == ' ' && conversion.positive_sign != '+')) conversion.positive_sign = flag;
    }
    conversion.width = TakeSize();
    if (Take(".")) conversion.precision = TakeSize();
    if (Take("v")) {
      specifier_.components = TakeSize();
      if (Take(".")) conversion.precision = TakeSize();
    }
    constexpr std::string_view kLengths = "hlLjzt";
    if (Take(kLengths)) Take(kLengths);
    conversion.letter = Take("diuoxXcpfFeEgGaArsn");
    if (conversion.letter == '\0') return std::nullopt;
    specifier_.text = text_.substr(0, at_);
    return specifier_;
  }

 private:
  // Consumes and returns the next character if it is one of `choices`. Otherwise it returns '\0'.
  char Take(std::string_view choices) {
    if (at_ >= text_.size() || choices.find(text_[at_]) == std::string_view::npos) return '\0';
    return text_[at_++];
  }

  int TakeSize() {
    specifier_.uses_star |= Take("*") != '\0';
    int size = 0;
    while (const char digit = Take(kDigits)) {
      size = size * 10 + (digit - '0');
      specifier_.too_wide |= size > Conversion::kMaxWidth;
      size = std::min(size, Conversion::kMaxWidth);
    }
    return size;
  }

  std::string_view text_;
  size_t at_ = 1;
  Specifier specifier_;
};

// Returns the identifier or member path in a trailing "name=" or "name: ", or an empty string.
std::string TrailingName(std::string_view text) {
  text = Trim(text, " ");
  if (text.ends_with("0x")) text = Trim(text.substr(0, text.size() - 2), " ");
  if (text.ends_with('(') || text.ends_with('[')) text = Trim(text.substr(0, text.size() - 1), " ");
  if (!text.ends_with('=') && !text.ends_with(':')) return {};
  text = Trim(text.substr(0, text.size() - 1), " ");
  const auto is_letter = [](char c) { return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); };
  size_t start = text.size();
  while (start > 0 &&
         (is_letter(text[start - 1]) || text.substr(start - 1, 1).find_first_of("0123456789.[]") == 0)) {
    --start;
  }
  while (start < text.size() && !is_letter(text[start])) ++start;
  const std::string_view name = text.substr(start);
  return std::ranges::count(name, '[') == std::ranges::count(name, ']') ? std::string(name) : "";
}

ArgumentType TypeImpliedBy(const Specifier& specifier) {
  const char letter = specifier.conversion.letter;
  if (letter == 'r' || letter == 's' || letter == 'n')
    Fail<UsageError>("'{}' is no kind of number", specifier.text);
  if (specifier.components < 1 || specifier.components > ArgumentType::kMaxComponents) {
    Fail<UsageError>("'{}' must have 1 to {} components", specifier.text, ArgumentType::kMaxComponents);
  }
  const ScalarKind kind = specifier.conversion.IsForFloats() ? ScalarKind::kFloat
                          : letter == 'd' || letter == 'i'   ? ScalarKind::kSigned
                          : letter == 'p'                    ? ScalarKind::kPointer
                                                             : ScalarKind::kUnsigned;
  const bool is_long = letter == 'p' || specifier.text.find('l') != std::string_view::npos;
  return {kind, static_cast<uint8_t>(is_long ? 64 : 32), static_cast<uint8_t>(specifier.components)};
}

}  // namespace

// Fills in a PrintfFormat by pairing each conversion in its text with the next argument type.
class PrintfFormat::Parser {
 public:
  Parser(PrintfFormat& format, std::span<const ArgumentType> types)
      : format_(format), rest_(format.text_), types_(types) {}

  void Parse() {
    for (size_t percent = rest_.find('%'); percent != std::string_view::npos; percent = rest_.find('%')) {
      Keep(percent);
      ParsePercent();
    }
    Keep(rest_.size());
    AddSurplusArguments();
    format_.text_after_ = std::move(literal_);
  }

 private:
  void Keep(size_t length) {
    literal_ += rest_.substr(0, length);
    rest_.remove_prefix(length);
  }

  void NoteProblem(std::string problem) {
    if (format_.problem_.empty()) format_.problem_ = std::move(problem);
  }

  void ParsePercent() {
    if (rest_.starts_with("%%")) {
      rest_.remove_prefix(1);
      return Keep(1);
    }
    const std::optional<Specifier> specifier = SpecifierScanner(rest_).Scan();
    if (!specifier) {
      if (rest_.size() > 1) NoteProblem(fmt::format("'{}' starts no conversion", rest_.substr(0, 2)));
      return Keep(1);
    }
    if (types_.empty()) {
      NoteProblem(fmt::format("'{}' has no argument", specifier->text));
      return Keep(specifier->text.size());
    }
    rest_.remove_prefix(specifier->text.size());
    AddArgument(Fit(*specifier, types_.front()));
  }

  Conversion Fit(const Specifier& specifier, ArgumentType type) {
    Conversion conversion = specifier.conversion;
    // The validation layer's "%ul" is 64-bit hexadecimal. With a narrower argument, the "l" is just text.
    if (specifier.text.ends_with('u') && type.bits == 64 && rest_.starts_with('l') &&
        specifier.text.find('l') == std::string_view::npos) {
      rest_.remove_prefix(1);
      conversion.letter = 'x';
    }
    if (specifier.uses_star) NoteProblem(fmt::format("'{}' uses '*', which shaders can't", specifier.text));
    if (specifier.too_wide) {
      NoteProblem(fmt::format("'{}' is over the limit of {}", specifier.text, Conversion::kMaxWidth));
    }
    if (conversion.letter == 'r' && type.kind != ScalarKind::kOpaque) {
      conversion.letter = Conversion::kByType;
      return conversion;
    }
    const bool suits = conversion.letter != 's' && conversion.letter != 'n' &&
                       type.kind != ScalarKind::kOpaque &&
                       conversion.IsForFloats() == (type.kind == ScalarKind::kFloat);
    if (!suits || specifier.components != type.components) {
      NoteProblem(fmt::format("'{}' doesn't fit argument {}, which is {}", specifier.text,
                              format_.arguments_.size() + 1, type.Name()));
    }
    if (!suits) conversion.letter = Conversion::kByType;
    return conversion;
  }

  void AddArgument(const Conversion& conversion) {
    const ArgumentType type = types_.front();
    types_ = types_.subspan(1);
    std::string name = TrailingName(literal_);
    format_.arguments_.push_back({type, format_.words_, std::move(name), std::move(literal_), conversion});
    literal_.clear();
    format_.words_ += type.words();
  }

  // Arguments without a conversion go at the end of the message, before its trailing newlines.
  void AddSurplusArguments() {
    if (types_.empty()) return;
    NoteProblem(fmt::format("argument {} has no conversion", format_.arguments_.size() + 1));
    const std::string newlines = literal_.substr(literal_.find_last_not_of('\n') + 1);
    literal_.resize(literal_.size() - newlines.size());
    while (!types_.empty()) {
      literal_ += ' ';
      AddArgument({});
    }
    literal_ = newlines;
  }

  PrintfFormat& format_;
  std::string_view rest_;
  std::span<const ArgumentType> types_;  // Those not yet placed.
  std::string literal_;
};

PrintfFormat::PrintfFormat(std::string text, std::span<const ArgumentType> types) : text_(std::move(text)) {
  Parser(*this, types).Parse();
}

void PrintfFormat::AppendMessage(std::string& out, std::span<const uint32_t> words) const {
  SHADERLOG_ASSERT(words.size() >= words_);
  for (const Argument& argument : arguments_) {
    out += argument.text_before;
    for (uint32_t component = 0; component < argument.type.components; ++component) {
      if (component != 0) out += ", ";
      AppendConverted(out, argument.conversion,
                      Scalar(argument.type, words.subspan(argument.first_word), component));
    }
  }
  out += text_after_;
}

std::string AsFormat(std::string_view text) { return Join(Split(text, '%'), "%%"); }

std::vector<ArgumentType> TypesImpliedBy(std::string_view format) {
  std::vector<ArgumentType> types;
  for (size_t percent = format.find('%'); percent != std::string_view::npos; percent = format.find('%')) {
    format.remove_prefix(percent);
    const std::optional<Specifier> specifier = SpecifierScanner(format).Scan();
    if (specifier) types.push_back(TypeImpliedBy(*specifier));
    format.remove_prefix(specifier ? specifier->text.size() : format.starts_with("%%") ? 2 : 1);
  }
  return types;
}

}  // namespace shaderlog
