// The types and values of a record's arguments.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lib/base/enum_names.h"

namespace shaderlog {

// The numbers are stored. kOpaque stands for a type that can't be logged, and takes no words.
enum class ScalarKind : uint8_t { kUnsigned, kSigned, kFloat, kBool, kPointer, kOpaque };

inline constexpr EnumNames<ScalarKind, 6> kScalarKindNames{{"u", "i", "f", "bool", "pointer", "opaque"}};

// A scalar or vector, as the shader declares it. A component travels as one 32-bit word, widened if it is
// narrower (a half becomes a float), or as two, low word first.
struct ArgumentType {
  static constexpr uint8_t kMaxComponents = 16;

  ScalarKind kind = ScalarKind::kUnsigned;
  uint8_t bits = 32;
  uint8_t components = 1;

  bool operator==(const ArgumentType&) const = default;

  bool IsValid() const;
  uint32_t words_per_component() const { return kind == ScalarKind::kOpaque ? 0 : bits == 64 ? 2 : 1; }
  uint32_t words() const { return components * words_per_component(); }
  // Returns a name such as "u32", "f16x3" or "bool".
  std::string Name() const;
};

// Returns the value of an IEEE 754 binary16.
float FloatFromHalf(uint32_t half);

// The value of one component of an argument.
class Scalar {
 public:
  // `words` starts at the argument, and holds all of it.
  Scalar(ArgumentType type, std::span<const uint32_t> words, uint32_t component);

  ArgumentType type() const { return type_; }
  // Returns an integer's bits, cut to the width of its type.
  uint64_t AsUnsigned() const { return type_.bits >= 64 ? raw_ : raw_ & ((uint64_t{1} << type_.bits) - 1); }
  // Returns an integer as C's %d sees it: a narrow unsigned one keeps its value, and others are two's
  // complement.
  int64_t AsSigned() const {
    return type_.bits == 64 ? static_cast<int64_t>(raw_) : static_cast<int32_t>(raw_);
  }
  // Returns a float's exact value.
  double AsFloat() const;

  // Appends the value by its own type, in the shortest form that reads back exactly.
  void AppendTo(std::string& out) const;

 private:
  ArgumentType type_;
  uint64_t raw_ = 0;
};

}  // namespace shaderlog
