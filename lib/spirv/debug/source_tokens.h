#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace shaderlog::spirv {

// A word, a number, a bracket or an operator, in a language with C's brackets and comments.
struct Token {
  static constexpr size_t kNone = ~size_t{0};

  bool is_word() const;
  bool opens() const { return text == "(" || text == "[" || text == "{"; }
  bool closes() const { return text == ")" || text == "]" || text == "}"; }

  std::string_view text;
  uint32_t line = 0;
  // These are indices of other tokens.
  size_t parent = kNone;   // The opening bracket around it.
  size_t partner = kNone;  // For a bracket, the one that matches it.
};

// Leaves out comments, strings and preprocessor lines. Returns no tokens if the brackets don't match. The
// lines must outlive the tokens.
std::vector<Token> Tokenize(const std::map<uint32_t, std::string>& lines);

}  // namespace shaderlog::spirv
