#pragma once

#include <map>
#include <string_view>

#include "lib/debugger/shader_code.h"

namespace shaderlog::debugger {

// Numbers one shader's lines as another's source does, so that an edit shifts nothing after it. Both must
// outlive it.
class LineMatcher {
 public:
  LineMatcher(const ShaderCode& first, const ShaderCode& second) : first_(first), second_(second) {}

  // Returns the first's number for a line of the second. It is negative for a line that the first lacks.
  int64_t Match(std::string_view file, uint32_t line);

 private:
  const spirv::SourceText::Lines& CounterpartOf(std::string_view file) const;

  const ShaderCode& first_;
  const ShaderCode& second_;
  std::map<std::string_view, std::map<uint32_t, uint32_t>> matches_;  // By the second's file and line.
};

}  // namespace shaderlog::debugger
