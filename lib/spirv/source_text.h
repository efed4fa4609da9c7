#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "lib/record/level.h"
#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// The source that a module was compiled from, as far as its debug information has it.
class SourceText {
 public:
  explicit SourceText(const Module& module);

  // Trimmed, and short enough to show. Empty if the module lacks it.
  std::string At(const SourceLine& place) const;

 private:
  void AddFile(std::string file, std::string_view text);

  std::map<std::string, std::map<uint32_t, std::string>> files_;
};

}  // namespace shaderlog::spirv
