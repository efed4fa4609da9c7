// What a module's debug instructions say about its names and its source.
#pragma once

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

// Tracks the current source line through a function, from OpLine and NonSemantic.Shader.DebugInfo.100.
class SourceLines {
 public:
  explicit SourceLines(const Module& module);

  // Call it for every instruction, in order.
  void Visit(Instruction instruction);
  // Returns the line of the instruction that was visited last.
  SourceLine Current() const;

 private:
  const Module& module_;
  std::vector<Id> debug_info_;
  std::optional<Instruction> line_;  // The OpLine or DebugLine in force.
};

// Holds the source text of a module, as far as its debug information includes it.
class SourceText {
 public:
  explicit SourceText(const Module& module);

  // Returns one line, trimmed and cut to a length that can be shown. It is empty if the module lacks it.
  std::string At(const SourceLine& place) const;

 private:
  void AddFile(std::string file, std::string_view text);

  std::map<std::string, std::map<uint32_t, std::string>> files_;
};

}  // namespace shaderlog::spirv
