#pragma once

#include <map>
#include <optional>
#include <vector>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// Loads the entry point's built-in inputs, declaring those that it lacks.
class BuiltIns {
 public:
  explicit BuiltIns(Editor& editor);

  bool IsDeclared(spv::BuiltIn built_in) const { return inputs_.contains(built_in); }
  // An integer scalar or vector, as unsigned components.
  std::vector<Id> LoadUints(Builder& code, spv::BuiltIn built_in, uint32_t count);
  Id LoadUint(Builder& code, spv::BuiltIn built_in) { return LoadUints(code, built_in, 1)[0]; }
  std::vector<Id> LoadFloats(Builder& code, spv::BuiltIn built_in, uint32_t count);
  // Whether this is a fragment shader's helper invocation, whose stores have no effect.
  Id LoadIsHelper(Builder& code);
  // As specialized.
  std::vector<Id> LoadWorkgroupSize(Builder& code);

 private:
  struct Input {
    Id variable = 0;
    Id type = 0;
    std::optional<uint32_t> member;  // Where the variable is a block.
  };

  const Input& Declare(spv::BuiltIn built_in, Id type, bool is_integer);
  Id Load(Builder& code, const Input& input);

  Editor& editor_;
  std::map<uint32_t, Input> inputs_;  // By spv::BuiltIn.
};

}  // namespace shaderlog::spirv
