#include "lib/spirv/probes/traced_values.h"

#include <set>

#include "lib/spirv/probes/access.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

// These instructions aren't traced, since their values differ from run to run whatever the shader does.
bool IsArbitrary(const Module& module, Instruction instruction) {
  const spv::Op op = instruction.op();
  return op == spv::OpUndef || op == spv::OpReadClockKHR || op == spv::OpConvertPtrToU ||
         (op == spv::OpBitcast && IsPointerType(module.TypeOf(instruction[2])));
}

bool IsNoData(Instruction type) {
  switch (type.op()) {
    case spv::OpTypeVoid:
    case spv::OpTypePointer:
    case spv::OpTypeUntypedPointerKHR:
    case spv::OpTypeTensorARM:
    case spv::OpTypeImage:
    case spv::OpTypeSampler:
    case spv::OpTypeSampledImage:
    case spv::OpTypeAccelerationStructureKHR:
      return true;
    default:
      return false;
  }
}

// Returns the value that an instruction makes or stores.
std::optional<Id> SubjectOf(const Module& module, Instruction instruction) {
  if (instruction.op() == spv::OpStore) return instruction[1];
  if (instruction.op() == spv::OpImageWrite || instruction.op() == spv::OpTensorWriteARM)
    return instruction[2];
  if (instruction.op() == spv::OpAtomicStore) return instruction[3];
  return IsArbitrary(module, instruction) ? std::nullopt : ValueOf(module, instruction);
}

void AddValueParts(const Module& module, Instruction type, ValuePart& next, std::vector<ValuePart>& parts) {
  const bool is_struct = type.op() == spv::OpTypeStruct;
  if (!is_struct && type.op() != spv::OpTypeArray && type.op() != spv::OpTypeMatrix) {
    next.type = type[0];
    parts.push_back(next);
    next.first_word += ArgumentTypeOf(module, type).words();
    return;
  }
  const size_t count = is_struct ? type.From(1).size() : FixedLength(module, type).value_or(1);
  for (uint32_t index = 0; index < count && next.first_word < kMaxTracedWords; ++index) {
    const size_t known = parts.size();
    next.path.push_back(index);
    AddValueParts(module, module.Definition(type[is_struct ? index + 1 : 1]), next, parts);
    next.path.pop_back();
    if (!is_struct && parts.size() == known) break;  // An array of empty structs.
  }
}

}  // namespace

std::optional<Id> TracedValueOf(const Module& module, Instruction instruction) {
  const std::optional<Id> value = SubjectOf(module, instruction);
  return value && !IsNoData(module.TypeOf(*value)) ? value : std::nullopt;
}

std::vector<Id> TracedIndicesOf(const Module& module, Instruction instruction) {
  constexpr size_t kMaxIndices = 8;
  std::vector<Id> indices;
  if (instruction.op() == spv::OpImageWrite) indices.push_back(instruction[1]);
  for (const Access& access : AccessesOf(module, instruction)) {
    if (!access.IsExact()) continue;
    for (const PointerPath::Link& link : PointerPath(module, access.pointer).links) {
      if (!module.Constant(link.index) && indices.size() < kMaxIndices) indices.push_back(link.index);
    }
  }
  return indices;
}

std::vector<ValuePart> PartsOf(const Module& module, Instruction type) {
  std::vector<ValuePart> parts;
  ValuePart next;
  AddValueParts(module, type, next, parts);
  return parts;
}

// This needs no grammar, so a literal that equals a constant's id counts as a use too.
std::vector<Instruction> TracedConstantsOf(const Module& module,
                                           std::span<const std::span<const Instruction>> functions) {
  std::set<Id> used;
  for (const std::span<const Instruction> function : functions) {
    for (const Instruction instruction : function) {
      if (instruction.op() != spv::OpLine)
        used.insert(instruction.From(0).begin(), instruction.From(0).end());
    }
  }
  std::vector<Instruction> constants;
  const std::span<const Instruction> globals = module.part(Part::kGlobals);
  // A constant comes after those that it is made of.
  for (size_t next = globals.size(); next != 0; --next) {
    const Instruction global = globals[next - 1];
    if (global.op() < spv::OpSpecConstantTrue || global.op() > spv::OpSpecConstantOp ||
        !used.contains(global[1]))
      continue;
    if (global.op() >= spv::OpSpecConstantComposite) {
      const std::span<const Id> parts = global.From(global.op() == spv::OpSpecConstantOp ? 3 : 2);
      used.insert(parts.begin(), parts.end());
    }
    const ArgumentType type = ArgumentTypeOf(module, module.Definition(global[0]));
    if (global.op() != spv::OpSpecConstantComposite && type.kind < ScalarKind::kPointer)
      constants.insert(constants.begin(), global);
  }
  return constants;
}

}  // namespace shaderlog::spirv
