#include "lib/expression/expression.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "lib/base/text.h"

namespace shaderlog {
namespace {

struct Symbol {
  std::string_view token;
  Operation operation;
  int precedence = 0;
};

// Unlike C's, the bit operators bind tighter than comparisons, so that "flags & 1 == 0" means what it says.
constexpr auto kInfixes = std::to_array<Symbol>(
    {{"||", Operation::kOr, 1},      {"or", Operation::kOr, 1},        {"&&", Operation::kAnd, 2},
     {"and", Operation::kAnd, 2},    {"==", Operation::kEqual, 3},     {"!=", Operation::kUnequal, 3},
     {"<", Operation::kLess, 3},     {"<=", Operation::kAtMost, 3},    {">", Operation::kGreater, 3},
     {">=", Operation::kAtLeast, 3}, {"|", Operation::kBitOr, 4},      {"^", Operation::kBitXor, 5},
     {"&", Operation::kBitAnd, 6},   {"<<", Operation::kShiftLeft, 7}, {">>", Operation::kShiftRight, 7},
     {"+", Operation::kAdd, 8},      {"-", Operation::kSubtract, 8},   {"*", Operation::kMultiply, 9},
     {"/", Operation::kDivide, 9},   {"%", Operation::kRemainder, 9}});
constexpr auto kPrefixes =
    std::to_array<Symbol>({{"!", Operation::kNot}, {"-", Operation::kNegate}, {"~", Operation::kComplement}});
constexpr auto kFunctions = std::to_array<Symbol>({{"abs", Operation::kAbs},
                                                   {"dot", Operation::kDot},
                                                   {"isinf", Operation::kIsInf},
                                                   {"isnan", Operation::kIsNan},
                                                   {"length", Operation::kDot},
                                                   {"log", Operation::kLog},
                                                   {"max", Operation::kMax},
                                                   {"min", Operation::kMin},
                                                   {"sqrt", Operation::kSqrt}});

const Symbol* Find(std::span<const Symbol> symbols, std::string_view token) {
  const auto found = std::ranges::find(symbols, token, &Symbol::token);
  return found == symbols.end() ? nullptr : &*found;
}

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLetter(char c) { return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }
bool IsHexadecimal(std::string_view text) { return text.starts_with("0x") || text.starts_with("0X"); }

bool StartsName(std::string_view text) { return !text.empty() && IsLetter(text[0]); }
bool StartsNumber(std::string_view text) {
  if (text.starts_with('.')) text.remove_prefix(1);
  return !text.empty() && IsDigit(text[0]);
}

// A name includes its members and indexes.
size_t NameLength(std::string_view text) {
  size_t length = 1;
  for (int depth = 0; length < text.size(); ++length) {
    const char c = text[length];
    depth += static_cast<int>(c == '[') - static_cast<int>(c == ']');
    const bool is_in_index = depth > 0 && c >= ' ' && c <= '~';
    if (!IsLetter(c) && !IsDigit(c) && c != '.' && c != ']' && !is_in_index) break;
  }
  return length;
}

// A number includes any letters that follow it.
size_t NumberLength(std::string_view text) {
  size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool signs_exponent = (c == '+' || c == '-') && (text[length - 1] | 0x20) == 'e';
    if (!IsLetter(c) && !IsDigit(c) && c != '.' && !(signs_exponent && !IsHexadecimal(text))) break;
  }
  return length;
}

size_t TokenLength(std::string_view text) {
  if (StartsName(text)) return NameLength(text);
  if (StartsNumber(text)) return NumberLength(text);
  return Find(kInfixes, text.substr(0, 2)) != nullptr ? 2 : std::max<size_t>(Utf8Length(text), 1);
}

// A precedence-climbing parser, which writes an expression's steps in postfix order.
class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) { Advance(); }

  Expression Parse() {
    ParseInfixes(0);
    if (token_ == ")") Refuse("this ')' closes nothing");
    if (!token_.empty()) RefuseAfterOperand("an operator");
    return std::move(expression_);
  }

 private:
  void Advance() {
    start_ = std::min(text_.find_first_not_of(" \t\r\n", start_ + token_.size()), text_.size());
    const std::string_view rest = text_.substr(start_);
    token_ = rest.substr(0, rest.empty() ? 0 : TokenLength(rest));
  }

  Expression::Step Take(Operation operation) {
    Expression::Step step{operation, std::string(token_), start_ + 1};
    Advance();
    return step;
  }

  [[noreturn]] void Refuse(std::string_view cause) const { throw SyntaxError(start_ + 1, cause); }

  [[noreturn]] void RefuseToken(std::string_view expected) const {
    Refuse(token_.empty() ? fmt::format("it ends where {} should be", expected)
                          : fmt::format("'{}' stands where {} should be", token_, expected));
  }

  [[noreturn]] void RefuseAfterOperand(std::string_view expected) const {
    if (token_ == "=") Refuse("'=' isn't an operator; '==' compares");
    RefuseToken(expected);
  }

  // Parses an operand, and every following operator whose precedence is above `floor`.
  void ParseInfixes(int floor) {
    ParseOperand();
    bool has_compared = false;
    while (true) {
      const Symbol* infix = Find(kInfixes, token_);
      if (infix == nullptr || infix->precedence <= floor) return;
      if (IsComparison(infix->operation)) {
        if (has_compared) Refuse("comparisons can't be chained; join them with '&&'");
        has_compared = true;
      }
      Expression::Step step = Take(infix->operation);
      ParseInfixes(infix->precedence);
      expression_.steps.push_back(std::move(step));
    }
  }

  void ParseOperand() {
    ++depth_;
    if (depth_ > Expression::kMaxDepth) {
      Refuse(fmt::format("it is nested beyond the limit of {} levels", Expression::kMaxDepth));
    }
    // Where no operand comes before it, "%148" is the name of a result id.
    if (token_ == "%" && StartsNumber(text_.substr(start_ + 1)))
      token_ = text_.substr(start_, NameLength(text_.substr(start_)));
    if (const Symbol* prefix = Find(kPrefixes, token_)) {
      Expression::Step step = Take(prefix->operation);
      ParseOperand();
      expression_.steps.push_back(std::move(step));
    } else if (token_ == "(") {
      ParseBrackets();
    } else if (StartsName(token_) || (token_.size() > 1 && token_[0] == '%')) {
      ParseNameOrCall();
    } else if (StartsNumber(token_)) {
      ParseNumber();
    } else {
      RefuseToken("a value");
    }
    --depth_;
  }

  void Expect(std::string_view token) {
    if (token_ != token) RefuseAfterOperand(fmt::format("'{}'", token));
    Advance();
  }

  void ParseBrackets() {
    Advance();
    ParseInfixes(0);
    Expect(")");
  }

  // Where an infix operator follows, "not" is an argument's name.
  bool StartsNegated() const {
    return Find(kInfixes, token_) == nullptr && !token_.empty() && token_ != ")" && token_ != ",";
  }

  void ParseCall(Expression::Step step) {
    const Symbol* function = Find(kFunctions, step.token);
    if (function == nullptr) {
      std::vector<std::string_view> names;
      std::ranges::transform(kFunctions, std::back_inserter(names), &Symbol::token);
      throw SyntaxError(step.column, fmt::format("'{}' isn't one of: {}", step.token, Join(names, ", ")));
    }
    step.operation = function->operation;
    Advance();
    if (step.operation == Operation::kDot) return ParseVectors(std::move(step));
    for (int operand = 1; operand <= OperandsOf(step.operation); ++operand) {
      ParseInfixes(0);
      Expect(operand < OperandsOf(step.operation) ? "," : ")");
    }
    expression_.steps.push_back(std::move(step));
  }

  // length(v) is sqrt(dot(v, v)).
  void ParseVectors(Expression::Step dot) {
    const auto take_name = [&](std::string_view next) {
      if (!StartsName(token_)) RefuseToken("an argument's name");
      std::string name = Take(Operation::kName).token;
      if (token_ != next && Find(kInfixes, token_) != nullptr)
        Refuse(fmt::format("{} takes only names", dot.token));
      Expect(next);
      return name;
    };
    const bool is_length = dot.token == "length";
    dot.vectors[0] = take_name(is_length ? ")" : ",");
    dot.vectors[1] = is_length ? dot.vectors[0] : take_name(")");
    expression_.steps.push_back(dot);
    if (is_length) expression_.steps.push_back({Operation::kSqrt, dot.token, dot.column});
  }

  void ParseNameOrCall() {
    Expression::Step step = Take(Operation::kName);
    if (step.token == "not" && StartsNegated()) {
      step.operation = Operation::kNot;
      ParseInfixes(Find(kInfixes, "and")->precedence);  // As in Python, "not a < b" negates the comparison.
    } else if (token_ == "(") {
      return ParseCall(std::move(step));
    } else if (step.token == "true" || step.token == "false") {
      step.operation = Operation::kInteger;
      step.integer = step.token == "true" ? 1 : 0;
    }
    expression_.steps.push_back(std::move(step));
  }

  void ParseNumber() {
    const bool is_hexadecimal = IsHexadecimal(token_);
    const bool is_real = !is_hexadecimal && token_.find_first_of(".eEfF") != std::string_view::npos;
    std::string_view digits = token_.substr(is_hexadecimal ? 2 : 0);
    if (!digits.empty() && (digits.back() | 0x20) == (is_real ? 'f' : 'u')) digits.remove_suffix(1);

    Expression::Step step{is_real ? Operation::kReal : Operation::kInteger, std::string(token_), start_ + 1};
    const char* end = digits.data() + digits.size();
    const auto [stop, error] =
        is_real ? std::from_chars(digits.data(), end, step.real)
                : std::from_chars(digits.data(), end, step.integer, is_hexadecimal ? 16 : 10);
    if (error == std::errc::result_out_of_range) Refuse(fmt::format("{} doesn't fit in 64 bits", token_));
    if (error != std::errc() || stop != end) Refuse(fmt::format("'{}' isn't a number", token_));
    expression_.steps.push_back(std::move(step));
    Advance();
  }

  std::string_view text_;
  std::string_view token_;  // Empty at the end.
  size_t start_ = 0;        // The offset of `token_` in `text_`.
  int depth_ = 0;
  Expression expression_;
};

}  // namespace

SyntaxError::SyntaxError(size_t column, std::string_view cause)
    : UsageError(fmt::format("column {}: {}", column, cause)), column_(column) {}

Expression Expression::Parse(std::string_view text) {
  if (text.size() > kMaxBytes) {
    throw SyntaxError(kMaxBytes + 1, fmt::format("it is longer than the limit of {} bytes", kMaxBytes));
  }
  return Parser(text).Parse();
}

}  // namespace shaderlog
