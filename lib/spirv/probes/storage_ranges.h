#pragma once

#include <map>
#include <optional>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// Finds the range that a storage buffer's descriptor binds, whatever the buffer's block holds. It declares
// the binding a second time, as a plain unsized array, and asks for that array's length. So it needs no help
// from the host.
class StorageRanges {
 public:
  explicit StorageRanges(Editor& editor) : editor_(editor) {}

  // Emits the range in bytes, rounded down to the narrowest scalar that the module can access. `element` is
  // an integer, if the variable is an array.
  Id Emit(Builder& code, Id variable, std::optional<Id> element, bool is_non_uniform);

 private:
  struct Alias {
    Id variable = 0;
    Id to_block = 0;  // A pointer type.
    uint32_t stride = 0;
  };

  Alias Declare(Id variable);

  Editor& editor_;
  std::map<Id, Alias> aliases_;
};

}  // namespace shaderlog::spirv
