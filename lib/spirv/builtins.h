#pragma once

#include <map>
#include <optional>
#include <vector>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// Emits loads of the entry point's built-in inputs, and declares those that it lacks.
class BuiltIns {
 public:
  explicit BuiltIns(Editor& editor);

  bool IsDeclared(spv::BuiltIn built_in) const { return inputs_.contains(built_in); }
  // Whether the shader's own code loads it, as a variable of its own.
  bool IsRead(spv::BuiltIn built_in) const;
  // Loads an integer scalar or vector, and returns its components as unsigned integers.
  std::vector<Id> LoadUints(Builder& code, spv::BuiltIn built_in, uint32_t count);
  Id LoadUint(Builder& code, spv::BuiltIn built_in) { return LoadUints(code, built_in, 1)[0]; }
  std::vector<Id> LoadFloats(Builder& code, spv::BuiltIn built_in, uint32_t count);
  // Emits a test of whether this is a helper invocation of a fragment shader. A helper's stores have no
  // effect.
  Id LoadIsHelper(Builder& code);
  // The result follows any specialization constants.
  std::vector<Id> LoadWorkgroupSize(Builder& code);

 private:
  struct Input {
    Id variable = 0;
    Id type = 0;
    std::optional<uint32_t> member;  // Set if the variable is a block.
  };

  const Input& Declare(spv::BuiltIn built_in, Id type, bool is_integer);
  Id Load(Builder& code, const Input& input);

  Editor& editor_;
  std::map<uint32_t, Input> inputs_;  // By spv::BuiltIn.
};

}  // namespace shaderlog::spirv
