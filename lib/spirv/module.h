#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/spirv/instruction.h"

namespace shaderlog::spirv {

constexpr uint32_t kVersion13 = 0x10300;
constexpr uint32_t kVersion14 = 0x10400;
constexpr uint32_t kVersion15 = 0x10500;

// The parts of a module, in the order that the specification's logical layout gives them.
enum class Part : uint8_t {
  kCapabilities,
  kExtensions,
  kImports,
  kEntryPoints,  // With the memory model and the execution modes.
  kDebug,
  kAnnotations,
  kGlobals,  // Types, constants and variables.
  kFunctions,
};
constexpr size_t kPartCount = 8;

// A read-only index over a module's words, which must outlive it.
//
// It validates only what it relies on, and passes over instructions that it doesn't know, because real
// compilers emit modules that validators reject and drivers run. Any method throws an Error if the part that
// it reads is malformed.
class Module {
 public:
  static constexpr size_t kHeaderWords = 5;

  explicit Module(std::span<const uint32_t> words);

  std::span<const uint32_t> words() const { return words_; }
  uint32_t version() const { return words_[1]; }
  Id bound() const { return words_[3]; }
  // Returns the name of the tool that made the module, such as "glslang".
  std::string Compiler() const;

  std::span<const Instruction> part(Part part) const;
  // Returns a function's instructions, from its OpFunction to its OpFunctionEnd.
  std::span<const Instruction> Function(Id id) const;

  // These return the instruction whose result is `id`. Definition throws if there is none.
  Instruction Definition(Id id) const;
  std::optional<Instruction> FindDefinition(Id id) const;
  // Returns the definition of the type of the value `id`.
  Instruction TypeOf(Id id) const { return Definition(Definition(id)[0]); }
  // Whether `id` is defined outside functions, so that any of them may use it.
  bool IsGlobal(Id id) const;
  // Returns the text of an OpString.
  std::string_view String(Id id) const;
  // Returns the value of an integer OpConstant, or nothing for any other id, such as a specialization
  // constant.
  std::optional<uint32_t> Constant(Id id) const;

  bool HasCapability(spv::Capability capability) const;
  bool HasExtension(std::string_view name) const;
  // Returns the ids under which an extended instruction set is imported.
  std::vector<Id> Imports(std::string_view name) const;
  Instruction MemoryModel() const;

  // Returns the OpDecorate and OpMemberDecorate instructions that target `id`.
  std::span<const Instruction> Annotations(Id id) const;
  // These return a decoration's first operand, or 0 if it takes none. They return nothing if it is absent.
  std::optional<uint32_t> Decoration(Id id, spv::Decoration decoration) const;
  std::optional<uint32_t> MemberDecoration(Id id, uint32_t member, spv::Decoration decoration) const;

 private:
  void IndexResult(Instruction instruction, Part part);
  std::optional<Id> InferResult(Instruction instruction, Part part) const;

  std::span<const uint32_t> words_;
  std::vector<Instruction> instructions_;
  std::array<size_t, kPartCount + 1> part_starts_{};
  std::vector<uint32_t> definitions_;  // By id: the index in `instructions_` plus 1, or 0.
  std::unordered_map<Id, std::vector<Instruction>> annotations_;
};

}  // namespace shaderlog::spirv
