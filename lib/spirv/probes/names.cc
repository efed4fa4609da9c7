#include "lib/spirv/probes/names.h"

#include <algorithm>

#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

constexpr size_t kMaxNameBytes = 48;
constexpr size_t kMaxParts = 8;  // The most operands, links of a path or array dimensions to name.

struct NumberedName {
  uint32_t number;
  std::string_view name;
};

constexpr NumberedName kOpcodes[] = {
#include "opcodes.inc"
};
constexpr NumberedName kGlslInstructions[] = {
#include "glsl_instructions.inc"
};

std::string NameIn(std::span<const NumberedName> table, uint32_t number) {
  const auto found = std::ranges::find(table, number, &NumberedName::number);
  return found == table.end() ? std::to_string(number) : std::string(found->name);
}

// Cuts a long name short, and drops the signature that glslang appends to a function's name.
std::string Shortened(std::string_view name) {
  return Printable(name.substr(0, std::min(name.find('('), kMaxNameBytes)));
}

std::optional<std::string> ConstantText(const Module& module, Instruction constant) {
  if (constant.op() == spv::OpConstantTrue) return "true";
  if (constant.op() == spv::OpConstantFalse) return "false";
  if (constant.op() != spv::OpConstant) return std::nullopt;
  const ArgumentType type = ArgumentTypeOf(module, module.Definition(constant[0]));
  if (type.kind == ScalarKind::kOpaque || (type.kind == ScalarKind::kFloat && type.bits < 32))
    return std::nullopt;
  std::string text;
  Scalar(type, constant.From(2, type.words()), 0).AppendTo(text);
  return text;
}

bool HasOnlyIdOperands(spv::Op op) {
  return (op >= spv::OpConvertFToU && op <= spv::OpFwidthCoarse && op != spv::OpGenericCastToPtrExplicit) ||
         op == spv::OpVectorExtractDynamic || op == spv::OpVectorInsertDynamic ||
         op == spv::OpCompositeConstruct || op == spv::OpCopyObject || op == spv::OpTranspose ||
         op == spv::OpFunctionCall;
}

}  // namespace

std::string OpName(spv::Op op) { return "Op" + NameIn(kOpcodes, op); }

Names::Names(const Module& module)
    : module_(module), glsl_(module.Imports("GLSL.std.450")), debug_names_(module) {}

std::string Names::Of(Id id) const {
  if (std::string name = Shortened(debug_names_.Of(id).value_or("")); !name.empty()) return name;
  if (const auto binding = module_.Decoration(id, spv::DecorationBinding))
    return fmt::format("binding({}.{})", module_.Decoration(id, spv::DecorationDescriptorSet).value_or(0),
                       *binding);
  const std::optional<Instruction> definition = module_.FindDefinition(id);
  return (definition ? ConstantText(module_, *definition) : std::nullopt).value_or(fmt::format("%{}", id));
}

std::string Names::OfMember(Id type, uint32_t member) const {
  const std::string name = Shortened(debug_names_.OfMember(type, member).value_or(""));
  return name.empty() ? fmt::format("m{}", member) : name;
}

std::string Names::OfType(Instruction type) const {
  std::string dimensions;
  for (size_t depth = 0; type.op() == spv::OpTypeArray && depth < kMaxParts; ++depth) {
    dimensions += fmt::format("[{}]", Of(type[2]));
    type = module_.Definition(type[1]);
  }
  if (type.op() == spv::OpTypeStruct) return (debug_names_.Of(type[0]) ? Of(type[0]) : "struct") + dimensions;
  if (type.op() != spv::OpTypeMatrix) return ArgumentTypeOf(module_, type).Name() + dimensions;
  return fmt::format("{}x{}{}", ArgumentTypeOf(module_, module_.Definition(type[1])).Name(), type[2],
                     dimensions);
}

std::string Names::OfPath(const PointerPath& path, size_t links) const {
  // The members of a block with no instance name go by their own.
  const std::optional<std::string_view> root_name = debug_names_.Of(path.root);
  const bool is_anonymous = root_name && Shortened(*root_name).empty() && links != 0 &&
                            path.links[0].container.op() == spv::OpTypeStruct;
  // A buffer in a heap has no variable, and goes by its block's name.
  const bool is_in_heap = module_.Definition(path.root).op() == spv::OpBufferPointerEXT && links != 0;
  std::string text = is_anonymous ? "" : Of(is_in_heap ? path.links[0].container[0] : path.root);
  for (const auto& [container, index] : std::span(path.links).first(std::min(links, kMaxParts))) {
    if (container.op() == spv::OpTypeStruct) {
      text += (text.empty() ? "" : ".") + OfMember(container[0], module_.Constant(index).value_or(0));
    } else {
      text += fmt::format("[{}]", Of(index));
    }
  }
  return text;
}

std::string Names::OfOperation(Instruction instruction) const {
  const bool is_glsl = instruction.op() == spv::OpExtInst && std::ranges::count(glsl_, instruction[2]) != 0;
  return is_glsl ? NameIn(kGlslInstructions, instruction[3]) : OpName(instruction.op());
}

std::vector<std::string> Names::OperandsOf(Instruction instruction) const {
  const spv::Op op = instruction.op();
  std::vector<std::string> operands;
  const auto add_ids = [&](std::span<const Id> ids) {
    for (const Id id : ids.first(std::min(ids.size(), kMaxParts))) operands.push_back(Of(id));
  };
  if (op == spv::OpExtInst) {
    if (std::ranges::count(glsl_, instruction[2]) != 0) operands.push_back(OfOperation(instruction));
    add_ids(instruction.From(4));
  } else if (op == spv::OpCompositeExtract) {
    operands = {Of(instruction[2]), std::to_string(instruction[3])};
  } else if (op == spv::OpCompositeInsert || op == spv::OpVectorShuffle) {
    add_ids(instruction.From(2, 2).first(2));
  } else if (HasOnlyIdOperands(op)) {
    add_ids(instruction.From(2));
  } else {
    for (const Access& access : AccessesOf(module_, instruction)) {
      if (access.kind == Access::kEscape) continue;
      const PointerPath path(module_, access.pointer);
      operands.push_back(OfPath(path, path.links.size()));
    }
  }
  return operands;
}

std::string Names::OfInstruction(Instruction instruction) const {
  const std::optional<Id> result = ValueOf(module_, instruction);
  std::string text = (result ? Of(*result) + " = " : "") + OpName(instruction.op());
  for (const std::string& operand : OperandsOf(instruction)) text += " " + operand;
  return text;
}

}  // namespace shaderlog::spirv
