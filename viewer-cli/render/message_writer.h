#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/printf/printf_format.h"

namespace shaderlog::cli {

// A faster PrintfFormat::AppendMessage for many records of one site, with the same output. It finds once
// which values are 32-bit numbers with a common conversion, and writes those directly. `format` must outlive
// it.
class MessageWriter {
 public:
  explicit MessageWriter(const PrintfFormat& format);

  // Returns the message, which points into `scratch`.
  std::string_view Write(std::span<const uint32_t> words, std::string& scratch) const;
  // Whether every message is printable ASCII, but for a final newline.
  bool is_plain() const { return is_plain_; }
  // Writes a plain message as a line, and returns the line's end. `out` must have room for max_bytes().
  char* WriteLine(char* out, std::span<const uint32_t> words) const;
  size_t max_bytes() const { return max_bytes_; }

 private:
  enum class Method : uint8_t { kGeneral, kUnsigned, kSigned, kHex, kFixed };

  // Literal text. A short one is copied as a whole array, which needs no call and no loop.
  class Literal {
   public:
    static constexpr size_t kShortBytes = 32;

    explicit Literal(std::string_view text);
    // Returns the end of the copy. It may overwrite kShortBytes past that.
    char* CopyTo(char* out) const;

   private:
    std::string_view text_;
    std::array<char, kShortBytes> start_{};
  };

  // One scalar, and the text ahead of it.
  struct Step {
    Literal text;
    const PrintfFormat::Argument* argument;
    uint32_t component;
    Method method;
    uint32_t word;  // The scalar's, if it has 32 bits.
    int digits;     // The decimals of kFixed, or the width of kHex.
  };

  char* WriteTo(char* out, std::span<const uint32_t> words) const;
  static Method MethodFor(const PrintfFormat::Argument& argument);
  static char* WriteValue(char* out, const Step& step, std::span<const uint32_t> words);
  static char* WriteGeneral(char* out, const Step& step, std::span<const uint32_t> words);

  std::vector<Step> steps_;
  Literal text_after_;
  size_t max_bytes_;
  bool ends_line_;
  bool is_plain_;
};

}  // namespace shaderlog::cli
