#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "lib/printf/argument.h"
#include "lib/spirv/debug/debug_info.h"

namespace shaderlog::spirv {

// A variable's type, as its author knows it.
struct DataType {
  enum Kind : uint8_t { kOpaque, kScalar, kVector, kMatrix, kArray, kStruct };

  struct Member {
    std::string name;
    const DataType* type = nullptr;
  };

  // Returns the type of a component, a column, an element or a member. A struct must have that member.
  const DataType& Part(size_t index) const { return kind == kStruct ? *members[index].type : *element; }

  Kind kind = kOpaque;
  std::string name = "opaque";  // Such as "f32", "u32x3", "f32x4x4", "Light" or "Light[8]".
  // How many parts it has. An array has no length if that is only known at specialization, or at run time.
  std::optional<uint32_t> length;
  const DataType* element = nullptr;
  std::vector<Member> members;
};

// Reads a module's types on demand. They live as long as the table. One that it doesn't know is opaque.
class TypeTable {
 public:
  TypeTable(const Module& module, const DebugNames& names)
      : module_(module), names_(names), debug_set_(module) {}

  // Takes one of SPIR-V's own types, or a type of the debug information.
  const DataType& Of(Id type);

 private:
  DataType Read(Instruction type);
  DataType ReadStruct(Instruction type);
  DataType ReadDebugType(Instruction type);
  DataType ReadDebugStruct(Instruction type);
  DataType ReadDebugArray(Instruction type);

  const Module& module_;
  const DebugNames& names_;
  DebugInfoSet debug_set_;
  std::deque<DataType> types_;
  std::unordered_map<Id, const DataType*> by_id_;
  size_t depth_ = 0;
};

// Returns GLSL's name for a built-in, such as "gl_FragCoord".
std::string BuiltInName(uint32_t built_in);

}  // namespace shaderlog::spirv
