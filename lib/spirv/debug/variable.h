#pragma once

#include <optional>
#include <string>

#include "lib/base/enum_names.h"
#include "lib/spirv/debug/data_type.h"
#include "lib/spirv/debug/source_map.h"

namespace shaderlog::spirv {

// Something that has a name and a value in a shader.
struct Variable {
  enum class Kind : uint8_t {
    kParameter,
    kLocal,
    kGlobal,
    kConstant,
    kInput,
    kOutput,
    kWorkgroup,
    kPushConstant,
    kUniform,
    kBuffer,
  };

  bool is_local() const { return kind == Kind::kParameter || kind == Kind::kLocal; }

  std::string name;
  Kind kind = Kind::kLocal;
  const DataType* type = nullptr;
  // A variable has an `id` or a `debug_id`. With neither, it is optimized out.
  Id id = 0;                       // The pointer to it, or its value.
  std::optional<uint32_t> member;  // Set if it is only that member of what `id` points to.
  Id debug_id = 0;                 // Its DebugLocalVariable. Its location then depends on the program point.
  Position declared;               // For a local. It is where it is first used, if the module doesn't say.
  const SourceOutline::Declaration* declaration = nullptr;
  std::string obstacle;  // Why reading it could harm the program. Empty if it can't.
};

inline constexpr EnumNames<Variable::Kind, 10> kVariableKindNames{{"parameter", "local", "global", "constant",
                                                                   "input", "output", "workgroup", "push",
                                                                   "uniform", "buffer"}};

// Where a part of a variable is.
struct Location {
  Id id = 0;  // A value, or a pointer into memory.
  bool is_in_memory = false;
  std::vector<uint32_t> path;  // The indices that lead from there to the part.
};

}  // namespace shaderlog::spirv
