#include "lib/spirv/debug/source_tokens.h"

#include <algorithm>
#include <array>

#include "lib/base/text.h"

namespace shaderlog::spirv {
namespace {

bool IsWordByte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return c == '_' || byte >= 0x80 || std::isalnum(byte) != 0;
}

size_t LengthOfToken(std::string_view text) {
  if (IsWordByte(text[0]))
    return static_cast<size_t>(std::ranges::find_if_not(text, IsWordByte) - text.begin());
  constexpr auto kOperators = std::to_array<std::string_view>(
      {"<<=", ">>=", "++", "--", "->", "=>",
       "::", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="});
  const auto* found =
      std::ranges::find_if(kOperators, [&](std::string_view op) { return text.starts_with(op); });
  return found == kOperators.end() ? 1 : found->size();
}

size_t LengthOfString(std::string_view text) {
  size_t length = 1;
  while (length < text.size() && text[length] != '"') length += text[length] == '\\' ? 2 : 1;
  return std::min(length + 1, text.size());
}

// `is_in_comment` carries a block comment from one line to the next.
void AddTokens(std::string_view text, uint32_t line, bool& is_in_comment, std::vector<Token>& tokens) {
  while (!text.empty() && (is_in_comment || !text.starts_with("//"))) {
    size_t length = 1;
    if (text.starts_with(is_in_comment ? "*/" : "/*")) {
      is_in_comment = !is_in_comment;
      length = 2;
    } else if (!is_in_comment && text[0] == '"') {
      length = LengthOfString(text);
    } else if (!is_in_comment && std::isspace(static_cast<unsigned char>(text[0])) == 0) {
      length = LengthOfToken(text);
      tokens.push_back({text.substr(0, length), line});
    }
    text.remove_prefix(length);
  }
}

bool MatchBrackets(std::vector<Token>& tokens) {
  constexpr std::string_view kOpening = "([{", kClosing = ")]}";
  size_t open = Token::kNone;
  for (size_t at = 0; at < tokens.size(); ++at) {
    Token& token = tokens[at];
    if (token.closes()) {
      if (open == Token::kNone || kOpening.find(tokens[open].text) != kClosing.find(token.text)) return false;
      token.partner = open;
      tokens[open].partner = at;
      open = tokens[open].parent;
    }
    token.parent = open;
    if (token.opens()) open = at;
  }
  return open == Token::kNone;
}

}  // namespace

bool Token::is_word() const {
  return !text.empty() && IsWordByte(text[0]) && std::isdigit(static_cast<unsigned char>(text[0])) == 0;
}

std::vector<Token> Tokenize(const std::map<uint32_t, std::string>& lines) {
  std::vector<Token> tokens;
  bool is_in_comment = false;
  bool is_in_directive = false;
  for (const auto& [number, indented] : lines) {
    const std::string_view text = Trim(indented);
    // Rust's attributes start with "#[", and may run over several lines.
    is_in_directive |=
        !is_in_comment && text.starts_with('#') && !text.starts_with("#[") && !text.starts_with("#![");
    if (!is_in_directive) AddTokens(text, number, is_in_comment, tokens);
    is_in_directive &= text.ends_with('\\');
  }
  if (!MatchBrackets(tokens)) tokens.clear();
  return tokens;
}

}  // namespace shaderlog::spirv
