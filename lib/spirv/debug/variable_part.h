#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/spirv/debug/variable.h"

namespace shaderlog::spirv {

// A variable, or a part of one.
struct VariablePart {
  struct Index {
    uint32_t constant = 0;
    Id computed = 0;  // If set, it stands in for the constant. It is a 32-bit unsigned integer, and in range.
  };

  explicit VariablePart(const Variable& whole) : variable(whole), name(whole.name), type(whole.type) {}

  // Returns how many parts it has, if that is known.
  std::optional<uint32_t> length() const {
    return swizzle.empty() ? type->length : static_cast<uint32_t>(swizzle.size());
  }
  // Returns one of them, under a name such as "light.colour", "uv.x" or "taps[2]".
  VariablePart At(uint32_t index) const;

  Variable variable;
  std::string name;
  const DataType* type;
  std::vector<Index> path;
  std::vector<uint32_t> swizzle;  // The components of a vector, if it is a choice of several.
  std::vector<Id> requirements;   // Booleans that say whether its indices were in range.
};

// Follows a path such as "lights[i + 1].colour.rg" from its variable. `element_of` gets an array, a matrix or
// a vector, and the text between the brackets. Throws an Error that says which step doesn't fit.
VariablePart FollowPath(const Variable& variable, std::string_view path,
                        const std::function<VariablePart(VariablePart, std::string_view)>& element_of);

// Returns the name that a path starts with: "lights" for "lights[2].colour".
inline std::string_view RootOf(std::string_view path) { return path.substr(0, path.find_first_of(".[")); }

// Says that no variable has that name, and lists those that there are.
std::string DescribeUnknownName(std::string_view name, std::span<const Variable> known);

}  // namespace shaderlog::spirv
