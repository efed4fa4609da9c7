#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/printf/argument.h"
#include "lib/printf/printf_value.h"

namespace shaderlog {

// A shader's format string, fitted to the types of its arguments. The dialect is in docs/messages.md.
//
// It accepts any text, and prints every argument exactly once. Where the format and the types disagree, the
// types win and problem() says so. It is immutable, so threads may share it.
class PrintfFormat {
 public:
  struct Argument {
    ArgumentType type;
    uint32_t first_word = 0;
    std::string name;         // "weight" for "weight=%f" or "weight: %f"; otherwise empty.
    std::string text_before;  // The literal text since the argument before.
    Conversion conversion;
  };

  PrintfFormat() = default;
  // The types must be valid.
  PrintfFormat(std::string text, std::span<const ArgumentType> types);

  // Appends the formatted message. `words` must hold the words() words of the arguments.
  void AppendMessage(std::string& out, std::span<const uint32_t> words) const;

  const std::string& text() const { return text_; }
  const std::vector<Argument>& arguments() const { return arguments_; }
  // The literal text after the last argument.
  const std::string& text_after() const { return text_after_; }
  uint32_t words() const { return words_; }
  // The first thing wrong with the format, or empty.
  const std::string& problem() const { return problem_; }

 private:
  class Parser;

  std::string text_;
  std::vector<Argument> arguments_;
  std::string text_after_;
  uint32_t words_ = 0;
  std::string problem_;
};

// Returns the format that prints `text` unchanged.
std::string AsFormat(std::string_view text);

// Returns the argument types that a format's conversions imply, for formats that no shader declares types
// for. Each is 32 bits wide, or 64 after `l` and for `%p`. Throws a UsageError for a conversion that implies
// no type.
std::vector<ArgumentType> TypesImpliedBy(std::string_view format);

}  // namespace shaderlog
