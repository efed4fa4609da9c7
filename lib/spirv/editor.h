#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "lib/spirv/entry_point.h"
#include "lib/spirv/module.h"

namespace shaderlog::spirv {

// Returns whether the opcode ends the invocation in any function, or ends all its visible effects.
bool EndsInvocation(spv::Op op);

// Collects changes to one entry point of a module, and writes a module that has only that entry point. It
// copies untouched instructions word for word, and the same edits always give the same result.
//
// The module must outlive the editor, and every `original` must be one of the module's instructions.
class Editor {
 public:
  Editor(const Module& module, EntryPoint entry);

  const Module& module() const { return *module_; }
  EntryPoint entry() const { return entry_; }
  // The ReachableFunctions of the entry point, as they were before any edit.
  std::span<const std::span<const Instruction>> functions() const { return functions_; }

  Id NewId() { return bound_++; }
  // Returns the words that will be added at the end of a part.
  Words& additions(Part part) { return additions_[static_cast<size_t>(part)]; }
  // `replacement` may be any number of instructions.
  void Replace(Instruction original, Words replacement);
  void Remove(Instruction original) { Replace(original, {}); }
  // Overwrites the last words of an instruction, or of what has replaced it.
  void ReplaceLastOperands(Instruction original, std::span<const uint32_t> operands);
  // These add to what is there already, whether or not the instruction is replaced.
  void InsertBefore(Instruction original, const Words& code) { Append(EditOf(original).before, code); }
  void InsertAfter(Instruction original, const Words& code) { Append(EditOf(original).after, code); }
  // Makes the entry point start with `code`, which must stay within one block.
  void RunAtEntry(const Words& code) { Append(prologue_, code); }
  // Makes each invocation call `function` just before it ends. The function takes and returns nothing.
  void RunAtExit(Id function) { exit_functions_.push_back(function); }

  void RequireVersion(uint32_t version) { version_ = std::max(version_, version); }
  void RequireCapability(spv::Capability capability);
  void RequireExtension(std::string_view name);
  void UseDeviceAddresses();
  // Returns the id of an extended instruction set.
  Id Import(std::string_view name);

  // These return the id of a type. They reuse the module's declaration where SPIR-V forbids a second one.
  Id Type(spv::Op op, std::initializer_list<uint32_t> operands = {}, std::span<const uint32_t> more = {});
  Id Void() { return Type(spv::OpTypeVoid); }
  Id Bool() { return Type(spv::OpTypeBool); }
  Id Uint() { return Type(spv::OpTypeInt, {32, 0}); }
  Id Float() { return Type(spv::OpTypeFloat, {32}); }
  // Returns `component` itself if `components` is 1.
  Id Vector(Id component, uint32_t components);
  Id Pointer(spv::StorageClass storage, Id pointee) { return Type(spv::OpTypePointer, {storage, pointee}); }
  Id Constant(uint32_t value);
  Id True();
  Id Null(Id type) { return Declare(spv::OpConstantNull, type, {}); }

  // Declares a global variable, and lists it in the entry point's interface if the version requires that.
  Id AddVariable(spv::StorageClass storage, Id pointee, std::optional<Id> initializer = {});
  // Declares a variable that is private to each invocation, and starts as zero.
  Id AddPrivate(Id pointee) { return AddVariable(spv::StorageClassPrivate, pointee, Null(pointee)); }
  void RemoveFromInterface(Id variable) { std::erase(interface_, variable); }
  void Decorate(Id target, spv::Decoration decoration, std::initializer_list<uint32_t> operands = {});

  // Returns the edited module. Call it once, after every edit.
  Words Finish();

 private:
  struct Edit {
    Words before;
    std::optional<Words> replacement;
    Words after;
  };

  static void Append(Words& out, std::span<const uint32_t> code) {
    out.insert(out.end(), code.begin(), code.end());
  }
  Edit& EditOf(Instruction original);
  Id Declare(spv::Op op, Id type, Words operands);
  void KeepOnlyEntryPoint(Id function);
  void RemoveKernelReflection();
  void PlacePrologue();
  Id PlaceExitCalls();
  Words EmitCalls(std::span<const Id> functions);

  const Module* module_;
  EntryPoint entry_;
  std::vector<std::span<const Instruction>> functions_;
  uint32_t version_;
  Id bound_;
  Words interface_;
  Words prologue_;
  std::vector<Id> exit_functions_;
  std::array<Words, kPartCount> additions_;
  std::map<const uint32_t*, Edit> edits_;  // By the original's first word.
  std::map<Words, Id> declared_;           // Types and constants, by opcode, type and operands.
  std::set<spv::Capability> added_capabilities_;
  std::set<std::string> added_extensions_;
};

}  // namespace shaderlog::spirv
