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

// Whether the invocation does nothing more after this, wherever it is, or nothing that leaves a trace.
bool EndsInvocation(spv::Op op);

// Collects changes to one entry point of a module, and writes out a module that has that entry point alone.
// Untouched instructions are copied word for word, and the same edits always give the same result.
class Editor {
 public:
  Editor(const Module& module, EntryPoint entry);

  const Module& module() const { return module_; }
  EntryPoint entry() const { return entry_; }
  // ReachableFunctions, as they were before any edit.
  std::span<const std::span<const Instruction>> functions() const { return functions_; }

  Id NewId() { return bound_++; }
  // Where to emit new instructions at the end of a part.
  Words& additions(Part part) { return additions_[static_cast<size_t>(part)]; }
  // `replacement` may be any number of instructions.
  void Replace(Instruction original, Words replacement);
  void Remove(Instruction original) { Replace(original, {}); }
  // Overwrites the last words of an instruction, or of what has replaced it.
  void ReplaceLastOperands(Instruction original, std::span<const uint32_t> operands);
  // These add to what is there already, whether or not the instruction is replaced.
  void InsertBefore(Instruction original, const Words& code) { Append(EditOf(original).before, code); }
  void InsertAfter(Instruction original, const Words& code) { Append(EditOf(original).after, code); }
  // Has the entry point start with `code`, which stays within one block.
  void RunAtEntry(const Words& code) { Append(prologue_, code); }
  // Has each invocation call `function`, which takes and returns nothing, just before it ends.
  void RunAtExit(Id function) { exit_functions_.push_back(function); }

  void RequireVersion(uint32_t version) { version_ = std::max(version_, version); }
  void RequireCapability(spv::Capability capability);
  void RequireExtension(std::string_view name);
  void UseDeviceAddresses();

  // These find the module's own declaration where SPIR-V forbids a second, and otherwise add one.
  Id Type(spv::Op op, std::initializer_list<uint32_t> operands = {}, std::span<const uint32_t> more = {});
  Id Void() { return Type(spv::OpTypeVoid); }
  Id Bool() { return Type(spv::OpTypeBool); }
  Id Uint() { return Type(spv::OpTypeInt, {32, 0}); }
  Id Float() { return Type(spv::OpTypeFloat, {32}); }
  // A scalar where `components` is 1.
  Id Vector(Id component, uint32_t components);
  Id Pointer(spv::StorageClass storage, Id pointee) { return Type(spv::OpTypePointer, {storage, pointee}); }
  Id Constant(uint32_t value);
  Id True();
  Id Null(Id type) { return Declare(spv::OpConstantNull, type, {}); }

  // A new global variable, listed in the entry point's interface where the version asks for that.
  Id AddVariable(spv::StorageClass storage, Id pointee, std::optional<Id> initializer = {});
  // One for each invocation, which starts as zero.
  Id AddPrivate(Id pointee) { return AddVariable(spv::StorageClassPrivate, pointee, Null(pointee)); }
  void RemoveFromInterface(Id variable) { std::erase(interface_, variable); }
  void Decorate(Id target, spv::Decoration decoration, std::initializer_list<uint32_t> operands = {});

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
  Edit& EditOf(Instruction original) { return edits_[original.words().data()]; }
  Id Declare(spv::Op op, Id type, Words operands);
  void KeepOnlyEntryPoint(Id function);
  void PlacePrologue();
  Id PlaceExitCalls();
  Words EmitCalls(std::span<const Id> functions);

  const Module& module_;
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
