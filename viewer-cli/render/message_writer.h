#pragma once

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

 private:
  enum class Method : uint8_t { kGeneral, kUnsigned, kSigned, kHex, kFixed };

  // One scalar, and the text ahead of it.
  struct Step {
    std::string_view text;
    const PrintfFormat::Argument* argument;
    uint32_t component;
    Method method;
  };

  static Method MethodFor(const PrintfFormat::Argument& argument);
  static char* WriteValue(char* out, const Step& step, std::span<const uint32_t> words);

  std::vector<Step> steps_;
  std::string_view text_after_;
  size_t max_bytes_;
};

}  // namespace shaderlog::cli
