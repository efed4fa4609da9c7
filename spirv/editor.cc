#include "spirv/editor.h"

#include <algorithm>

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

Editor::Editor(const Module& module, EntryPoint entry)
    : module_(module),
      entry_(entry),
      functions_(ReachableFunctions(module, entry)),
      version_(module.version()),
      bound_(module.bound()),
      interface_(entry.interface().begin(), entry.interface().end()) {
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (IsUniqueType(global.op())) declared_.emplace(KeyOf(global.op(), 0, global.From(1)), global[0]);
  }
}

void Editor::Replace(Instruction original, Words replacement) {
  replacements_[original.words().data()] = std::move(replacement);
}

void Editor::RequireCapability(spv::Capability capability) {
  if (module_.HasCapability(capability) || !added_capabilities_.insert(capability).second) return;
  Emit(additions(Part::kCapabilities), spv::OpCapability, {capability});
}

void Editor::RequireExtension(std::string_view name) {
  if (module_.HasExtension(name) || !added_extensions_.emplace(name).second) return;
  Emit(additions(Part::kExtensions), spv::OpExtension, {}, EncodeString(name));
}

void Editor::UseDeviceAddresses() {
  RequireCapability(spv::CapabilityPhysicalStorageBufferAddresses);
  if (module_.version() < kVersion15) RequireExtension("SPV_KHR_physical_storage_buffer");
  const Instruction model = module_.MemoryModel();
  Words replacement;
  Emit(replacement, spv::OpMemoryModel, {spv::AddressingModelPhysicalStorageBuffer64, model[1]});
  Replace(model, std::move(replacement));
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

Id Editor::AddVariable(spv::StorageClass storage, Id pointee) {
  const Id pointer = Pointer(storage, pointee);
  const Id variable = NewId();
  Emit(additions(Part::kGlobals), spv::OpVariable, {pointer, variable, storage});
  if (storage == spv::StorageClassInput || module_.version() >= kVersion14) interface_.push_back(variable);
  return variable;
}

void Editor::Decorate(Id target, spv::Decoration decoration, std::initializer_list<uint32_t> operands) {
  Emit(additions(Part::kAnnotations), spv::OpDecorate, {target, decoration}, operands);
}

void Editor::KeepOnlyEntryPoint() {
  for (const Instruction instruction : module_.part(Part::kEntryPoints)) {
    const bool is_mode =
        instruction.op() == spv::OpExecutionMode || instruction.op() == spv::OpExecutionModeId;
    if (instruction.op() == spv::OpEntryPoint || (is_mode && instruction[0] != entry_.function())) {
      Remove(instruction);
    }
  }
  Words operands = EncodeString(entry_.name());
  operands.insert(operands.end(), interface_.begin(), interface_.end());
  Words declaration;
  Emit(declaration, spv::OpEntryPoint, {entry_.model(), entry_.function()}, operands);
  Replace(entry_.declaration(), std::move(declaration));
}

// It follows the first block's variables, which must come first.
void Editor::PlacePrologue() {
  std::optional<Instruction> anchor;
  for (const std::span<const Instruction> function : functions_) {
    if (function.front()[1] != entry_.function()) continue;
    for (const Instruction instruction : function) {
      const spv::Op op = instruction.op();
      if (op == spv::OpLabel && anchor) break;
      if (op == spv::OpLabel || op == spv::OpVariable || op == kOpUntypedVariable) anchor = instruction;
    }
  }
  if (!anchor) Fail("the entry point has no body");
  const std::span original = anchor->words();
  Words& words = replacements_.try_emplace(original.data(), original.begin(), original.end()).first->second;
  words.insert(words.end(), prologue_.begin(), prologue_.end());
}

Words Editor::Finish() {
  if (!prologue_.empty()) PlacePrologue();
  KeepOnlyEntryPoint();
  const std::span header = module_.words();
  Words out{header[0], version_, header[2], bound_, header[4]};
  out.reserve(module_.words().size() + 4096);

  auto replacement = replacements_.begin();
  for (size_t part = 0; part < kPartCount; ++part) {
    for (const Instruction instruction : module_.part(static_cast<Part>(part))) {
      std::span words = instruction.words();
      if (replacement != replacements_.end() && replacement->first == words.data())
        words = replacement++->second;
      out.insert(out.end(), words.begin(), words.end());
    }
    out.insert(out.end(), additions_[part].begin(), additions_[part].end());
  }
  return out;
}

}  // namespace shaderlog::spirv
