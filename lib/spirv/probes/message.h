#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/printf/printf_format.h"
#include "lib/spirv/probes/names.h"

namespace shaderlog::spirv {

// Puts a site's format together, and emits the code that gathers its arguments.
class Message {
 public:
  // A composite is cut off here, with "...".
  static constexpr size_t kMaxWords = 64;

  Message(Builder& code, const Names& names) : code_(code), names_(names) {}

  Message& Text(std::string_view text);
  // A 32-bit integer that is held as an unsigned one.
  Message& Word(Id word, ScalarKind kind = ScalarKind::kUnsigned);
  // A value of the module's own, which IsPlainData.
  Message& Value(Id value);

  const std::vector<Id>& words() const { return words_; }
  const std::vector<ArgumentType>& types() const { return types_; }
  PrintfFormat Format() const { return {format_, types_}; }

 private:
  void Add(Id value, Instruction type);
  void AddParts(Id value, Instruction type);

  Builder& code_;
  const Names& names_;
  std::string format_;
  std::vector<ArgumentType> types_;
  std::vector<Id> words_;
};

// Whether the type is made of numbers and booleans alone, with no pointer or handle, and isn't absurdly deep.
bool IsPlainData(const Module& module, Instruction type);

}  // namespace shaderlog::spirv
