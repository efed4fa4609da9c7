#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lib/printf/printf_format.h"
#include "lib/spirv/probes/names.h"
#include "lib/spirv/probes/traced_values.h"

namespace shaderlog::spirv {

// Builds a site's format, and emits the code that gathers its arguments. The builder and the names must
// outlive it.
class Message {
 public:
  // A composite is cut off here, with "...".
  static constexpr size_t kMaxWords = 64;

  Message(Builder& code, const Names& names) : code_(code), names_(names) {}

  Message& Text(std::string_view text);
  // Adds a 32-bit integer. `word` has the unsigned type, whichever `kind` it is printed as.
  Message& Word(Id word, ScalarKind kind = ScalarKind::kUnsigned);
  // Adds a device address in hexadecimal. Its low word comes first.
  Message& Address(std::span<const Id> words);
  // Adds one of the module's own values, whose type must satisfy IsPlainData.
  Message& Value(Id value);
  Message& Value(Id composite, const ValuePart& part);

  const Names& names() const { return names_; }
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

// Returns whether the type consists only of numbers and booleans, and isn't absurdly deep.
bool IsPlainData(const Module& module, Instruction type);

}  // namespace shaderlog::spirv
