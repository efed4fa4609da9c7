#include "lib/spirv/editor.h"

#include <algorithm>

#include "lib/base/assert.h"
#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {
namespace {

bool IsUniqueType(spv::Op op) {
  return (op >= spv::OpTypeVoid && op <= spv::OpTypeVector) || op == spv::OpTypeFunction;
}

Words KeyOf(spv::Op op, Id type, std::span<const uint32_t> operands) {
  Words key{op, type};
  key.insert(key.end(), operands.begin(), operands.end());
  return key;
}

}  // namespace

bool EndsInvocation(spv::Op op) {
  switch (op) {
    case spv::OpKill:
    case spv::OpTerminateInvocation:
    case spv::OpDemoteToHelperInvocation:
    case spv::OpAbortKHR:
    case spv::OpIgnoreIntersectionKHR:
    case spv::OpIgnoreIntersectionNV:
    case spv::OpTerminateRayKHR:
    case spv::OpTerminateRayNV:
    case spv::OpEmitMeshTasksEXT:
      return true;
    default:
      return false;
  }
}

Editor::Editor(const Module& module, EntryPoint entry)
    : module_(&module),
      entry_(entry),
      functions_(ReachableFunctions(module, entry)),
      version_(module.version()),
      bound_(module.bound()),
      interface_(entry.interface().begin(), entry.interface().end()) {
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (IsUniqueType(global.op())) declared_.emplace(KeyOf(global.op(), 0, global.From(1)), global[0]);
  }
}

Editor::Edit& Editor::EditOf(Instruction original) {
  const uint32_t* first = original.words().data();
  SHADERLOG_ASSERT(first > &module_->words().front() && first <= &module_->words().back());
  return edits_[first];
}

void Editor::Replace(Instruction original, Words replacement) {
  EditOf(original).replacement = std::move(replacement);
}

void Editor::ReplaceLastOperands(Instruction original, std::span<const uint32_t> operands) {
  std::optional<Words>& words = EditOf(original).replacement;
  if (!words) words.emplace(original.words().begin(), original.words().end());
  if (operands.size() >= words->size()) Fail("malformed SPIR-V: an instruction has too few operands");
  std::ranges::copy_backward(operands, words->end());
}

void Editor::RequireCapability(spv::Capability capability) {
  if (module_->HasCapability(capability) || added_capabilities_.contains(capability)) return;
  added_capabilities_.insert(capability);
  Emit(additions(Part::kCapabilities), spv::OpCapability, {capability});
}

void Editor::RequireExtension(std::string_view name) {
  if (module_->HasExtension(name) || added_extensions_.contains(std::string(name))) return;
  added_extensions_.emplace(name);
  Emit(additions(Part::kExtensions), spv::OpExtension, {}, EncodeString(name));
}

void Editor::UseDeviceAddresses() {
  RequireCapability(spv::CapabilityPhysicalStorageBufferAddresses);
  if (module_->version() < kVersion15) RequireExtension("SPV_KHR_physical_storage_buffer");
  const Instruction model = module_->MemoryModel();
  Words replacement;
  Emit(replacement, spv::OpMemoryModel, {spv::AddressingModelPhysicalStorageBuffer64, model[1]});
  Replace(model, std::move(replacement));
}

Id Editor::Import(std::string_view name) {
  if (const std::vector<Id> imports = module_->Imports(name); !imports.empty()) return imports.front();
  const Words text = EncodeString(name);
  const auto [entry, is_new] = declared_.try_emplace(KeyOf(spv::OpExtInstImport, 0, text), bound_);
  if (is_new) Emit(additions(Part::kImports), spv::OpExtInstImport, {NewId()}, text);
  return entry->second;
}

Id Editor::Declare(spv::Op op, Id type, Words operands) {
  const auto [entry, is_new] = declared_.try_emplace(KeyOf(op, type, operands), bound_);
  if (!is_new) return entry->second;
  if (type == 0) {
    Emit(additions(Part::kGlobals), op, {bound_}, operands);
  } else {
    Emit(additions(Part::kGlobals), op, {type, bound_}, operands);
  }
  return NewId();
}

Id Editor::Type(spv::Op op, std::initializer_list<uint32_t> operands, std::span<const uint32_t> more) {
  Words all(operands);
  all.insert(all.end(), more.begin(), more.end());
  return Declare(op, 0, std::move(all));
}

Id Editor::Vector(Id component, uint32_t components) {
  return components == 1 ? component : Type(spv::OpTypeVector, {component, components});
}

Id Editor::Constant(uint32_t value) { return Declare(spv::OpConstant, Uint(), {value}); }

Id Editor::True() { return Declare(spv::OpConstantTrue, Bool(), {}); }

Id Editor::AddVariable(spv::StorageClass storage, Id pointee, std::optional<Id> initializer) {
  const Id pointer = Pointer(storage, pointee);
  const Id variable = NewId();
  Emit(additions(Part::kGlobals), spv::OpVariable, {pointer, variable, storage},
       initializer ? Words{*initializer} : Words());
  if (storage == spv::StorageClassInput || module_->version() >= kVersion14) interface_.push_back(variable);
  return variable;
}

void Editor::Decorate(Id target, spv::Decoration decoration, std::initializer_list<uint32_t> operands) {
  Emit(additions(Part::kAnnotations), spv::OpDecorate, {target, decoration}, operands);
}

void Editor::KeepOnlyEntryPoint(Id function) {
  for (const Instruction instruction : module_->part(Part::kEntryPoints)) {
    const bool is_mode =
        instruction.op() == spv::OpExecutionMode || instruction.op() == spv::OpExecutionModeId;
    if (instruction.op() == spv::OpEntryPoint || (is_mode && instruction[0] != entry_.function())) {
      Remove(instruction);
    } else if (is_mode) {
      Words mode;
      Emit(mode, instruction.op(), {function}, instruction.From(1));
      Replace(instruction, std::move(mode));
    }
  }
  Words operands = EncodeString(entry_.name());
  operands.insert(operands.end(), interface_.begin(), interface_.end());
  Words declaration;
  Emit(declaration, spv::OpEntryPoint, {entry_.model(), function}, operands);
  Replace(entry_.declaration(), std::move(declaration));
  RemoveKernelReflection();
}

// Clspv describes its kernels for the host. That names the functions of entry points that may now be gone.
void Editor::RemoveKernelReflection() {
  for (const Instruction import : module_->part(Part::kImports)) {
    if (import.op() != spv::OpExtInstImport ||
        !import.StringAt(1).starts_with("NonSemantic.ClspvReflection."))
      continue;
    for (const Part part : {Part::kGlobals, Part::kFunctions}) {
      for (const Instruction instruction : module_->part(part)) {
        if (instruction.op() == spv::OpExtInst && instruction[2] == import[0]) Remove(instruction);
      }
    }
  }
}

// The prologue goes after the variables of the first block, since SPIR-V requires those to come first.
void Editor::PlacePrologue() {
  std::optional<Instruction> anchor;
  for (const std::span<const Instruction> function : functions_) {
    if (function.front()[1] != entry_.function()) continue;
    for (const Instruction instruction : function) {
      const spv::Op op = instruction.op();
      if (op == spv::OpLabel && anchor) break;
      if (op == spv::OpLabel || IsVariable(op)) anchor = instruction;
    }
  }
  if (!anchor) Fail("the entry point has no body");
  InsertAfter(*anchor, prologue_);
}

// Returns the function that is to be the entry point. That is usually a new one, which calls the old one and
// then the exit functions. Calls at each return of the old one would be slow to compile, since drivers inline
// them all.
//
// Task and mesh shaders do get those calls. With a new entry point, NVIDIA's 580 driver gives wrong results.
Id Editor::PlaceExitCalls() {
  for (const std::span<const Instruction> function : functions_) {
    for (const Instruction instruction : function) {
      if (EndsInvocation(instruction.op())) InsertBefore(instruction, EmitCalls(exit_functions_));
    }
  }
  if (entry_.stage() == Stage::kTask || entry_.stage() == Stage::kMesh) {
    for (const Instruction instruction : module_->Function(entry_.function())) {
      if (instruction.op() == spv::OpReturn) InsertBefore(instruction, EmitCalls(exit_functions_));
    }
    return entry_.function();
  }
  const Instruction old_entry = module_->Definition(entry_.function());
  const Id wrapper = NewId();
  Words code;
  Emit(code, spv::OpFunction, {old_entry[0], wrapper, spv::FunctionControlMaskNone, old_entry[3]});
  Emit(code, spv::OpLabel, {NewId()});
  Append(code, EmitCalls(std::array{entry_.function()}));
  Append(code, EmitCalls(exit_functions_));
  Emit(code, spv::OpReturn, {});
  Emit(code, spv::OpFunctionEnd, {});
  Append(additions(Part::kFunctions), code);
  return wrapper;
}

Words Editor::EmitCalls(std::span<const Id> functions) {
  Words code;
  for (const Id function : functions) Emit(code, spv::OpFunctionCall, {Void(), NewId(), function});
  return code;
}

Words Editor::Finish() {
  if (!prologue_.empty()) PlacePrologue();
  Id function = entry_.function();
  if (!exit_functions_.empty()) function = PlaceExitCalls();
  KeepOnlyEntryPoint(function);
  const std::span header = module_->words();
  Words out{header[0], version_, header[2], bound_, header[4]};
  out.reserve(module_->words().size() + 4096);

  auto next_edit = edits_.begin();
  for (size_t part = 0; part < kPartCount; ++part) {
    for (const Instruction instruction : module_->part(static_cast<Part>(part))) {
      if (next_edit == edits_.end() || next_edit->first != instruction.words().data()) {
        Append(out, instruction.words());
        continue;
      }
      const Edit& edit = next_edit->second;
      ++next_edit;
      Append(out, edit.before);
      Append(out, edit.replacement ? *edit.replacement : instruction.words());
      Append(out, edit.after);
    }
    Append(out, additions_[part]);
  }
  SHADERLOG_ASSERT(next_edit == edits_.end());  // Every edit has found its instruction.
  return out;
}

}  // namespace shaderlog::spirv
