// What a module's debug instructions say about its names and its source.
#pragma once

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "lib/record/level.h"
#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// An index of the names that OpName and OpMemberName give. The module's words must outlive it.
class DebugNames {
 public:
  explicit DebugNames(const Module& module);

  // Both return nothing if there is no such instruction. A name that is present may still be empty.
  std::optional<std::string_view> Of(Id id) const;
  std::optional<std::string_view> OfMember(Id type, uint32_t member) const;

 private:
  std::unordered_map<Id, std::string_view> names_;
  std::map<std::pair<Id, uint32_t>, std::string_view> member_names_;
};

// Recognizes the instructions of NonSemantic.Shader.DebugInfo. Their own operands start at 4.
class DebugInfoSet {
 public:
  explicit DebugInfoSet(const Module& module);

  // Returns the instruction's number in the set, or nothing if it isn't from the set.
  std::optional<uint32_t> OpOf(Instruction instruction) const;

 private:
  std::vector<Id> imports_;
};

// Tracks the current source line through a function, from OpLine and DebugLine.
class SourceLines {
 public:
  explicit SourceLines(const Module& module) : module_(module), debug_set_(module) {}

  // Call it for every instruction, in order.
  void Visit(Instruction instruction);
  void Forget() { line_.reset(); }
  // Returns the line of the instruction that was visited last.
  SourceLine Current() const { return {std::string(file()), line()}; }
  std::string_view file() const;
  uint32_t line() const;
  // Whether that line was stated in an earlier block. A line should end with its block, but glslang doesn't
  // repeat an OpLine for `if (x) printf();`.
  bool is_carried_over() const { return is_carried_over_; }

 private:
  const Module& module_;
  DebugInfoSet debug_set_;
  std::optional<Instruction> line_;  // The OpLine or DebugLine in force.
  bool is_carried_over_ = false;
};

// Holds the source text of a module, as far as its debug information includes it.
class SourceText {
 public:
  using Lines = std::map<uint32_t, std::string>;  // By number. They keep only their indentation.

  explicit SourceText(const Module& module);

  const std::map<std::string, Lines>& files() const { return files_; }
  // Returns one line, trimmed and cut to a length that can be shown. It is empty if the module lacks it.
  std::string At(const SourceLine& place) const;

 private:
  void AddFile(std::string file, std::string_view text);

  std::map<std::string, Lines> files_;
};

}  // namespace shaderlog::spirv
