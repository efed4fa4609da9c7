#include "lib/spirv/module.h"

#include <algorithm>

#include "lib/base/error.h"

namespace shaderlog::spirv {
namespace {

// The specification's universal limit. It bounds the index that a hostile header can ask for.
constexpr Id kMaxBound = 0x3FFFFF;

// Returns the earliest part in which an instruction may appear.
Part EarliestPart(Instruction instruction) {
  switch (instruction.op()) {
    case spv::OpCapability:
      return Part::kCapabilities;
    case spv::OpExtension:
      return Part::kExtensions;
    case spv::OpExtInstImport:
      return Part::kImports;
    case spv::OpMemoryModel:
    case spv::OpEntryPoint:
    case spv::OpExecutionMode:
    case spv::OpExecutionModeId:
      return Part::kEntryPoints;
    case spv::OpString:
    case spv::OpSource:
    case spv::OpSourceContinued:
    case spv::OpSourceExtension:
    case spv::OpName:
    case spv::OpMemberName:
    case spv::OpModuleProcessed:
      return Part::kDebug;
    case spv::OpDecorate:
    case spv::OpDecorateId:
    case spv::OpDecorateString:
    case spv::OpMemberDecorate:
    case spv::OpMemberDecorateIdEXT:
    case spv::OpMemberDecorateString:
    case spv::OpDecorationGroup:
    case spv::OpGroupDecorate:
    case spv::OpGroupMemberDecorate:
      return Part::kAnnotations;
    case spv::OpFunction:
      return Part::kFunctions;
    default:
      return Part::kGlobals;
  }
}

std::optional<uint32_t> FirstOperandAfter(Instruction annotation, size_t operand) {
  return annotation.operand_count() > operand + 1 ? annotation[operand + 1] : 0;
}

}  // namespace

Module::Module(std::span<const uint32_t> words) : words_(words) {
  if (words.size() < kHeaderWords || words[0] != spv::MagicNumber) Fail("not SPIR-V: the header is missing");
  if (bound() > kMaxBound)
    Fail("malformed SPIR-V: the id bound {} is over the limit of {}", bound(), kMaxBound);
  definitions_.resize(bound());

  size_t part = 0;
  const auto start_parts_through = [&](size_t last) {
    for (; part < last; ++part) part_starts_[part + 1] = instructions_.size();
  };
  for (size_t at = kHeaderWords; at < words.size();) {
    const size_t count = words[at] >> spv::WordCountShift;
    if (count == 0 || count > words.size() - at) Fail("malformed SPIR-V: it is cut off at word {}", at);
    const Instruction instruction(&words[at]);
    start_parts_through(static_cast<size_t>(EarliestPart(instruction)));
    instructions_.push_back(instruction);
    IndexResult(instruction, static_cast<Part>(part));
    if (instruction.op() == spv::OpDecorate || instruction.op() == spv::OpMemberDecorate) {
      annotations_[instruction[0]].push_back(instruction);
    }
    at += count;
  }
  start_parts_through(kPartCount);
}

void Module::IndexResult(Instruction instruction, Part part) {
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(instruction.op(), &has_result, &has_type);
  std::optional<Id> result;
  if (has_result) {
    result = instruction[has_type ? 1 : 0];
  } else if (instruction.is_from_extension()) {
    result = InferResult(instruction, part);
  }
  if (!result) return;
  if (*result >= bound()) Fail("malformed SPIR-V: id {} is past the bound", *result);
  definitions_[*result] = static_cast<uint32_t>(instructions_.size());
}

// The instruction may be newer than our headers. It defines a value if it starts with a type and then a new
// id. Among the globals, it defines a type if it starts with a new id.
std::optional<Id> Module::InferResult(Instruction instruction, Part part) const {
  const auto is_new = [&](size_t operand) {
    return operand < instruction.operand_count() && instruction[operand] < bound() &&
           definitions_[instruction[operand]] == 0;
  };
  if (part == Part::kGlobals && is_new(0)) return instruction[0];
  if (!is_new(1)) return std::nullopt;
  const std::optional<Instruction> first = FindDefinition(instruction[0]);
  if (!first) return std::nullopt;
  const bool is_type = first->is_from_extension()
                           ? (*first)[0] == instruction[0]
                           : first->op() >= spv::OpTypeVoid && first->op() <= spv::OpTypePointer;
  return is_type ? std::optional(instruction[1]) : std::nullopt;
}

std::string Module::Compiler() const {
  // From the registry of generator ids, spir-v.xml.
  static constexpr auto kNames = std::to_array<std::pair<uint32_t, std::string_view>>({{6, "SPIRV-LLVM"},
                                                                                       {7, "spirv-as"},
                                                                                       {8, "glslang"},
                                                                                       {13, "shaderc"},
                                                                                       {14, "DXC"},
                                                                                       {15, "rspirv"},
                                                                                       {16, "Mesa"},
                                                                                       {17, "spirv-link"},
                                                                                       {18, "vkd3d"},
                                                                                       {21, "clspv"},
                                                                                       {22, "MLIR"},
                                                                                       {23, "Tint"},
                                                                                       {24, "ANGLE"},
                                                                                       {27, "rust-gpu"},
                                                                                       {28, "naga"},
                                                                                       {40, "Slang"},
                                                                                       {41, "Zig"}});
  constexpr uint32_t kNaga = 28;  // It puts its id where the version belongs.
  const uint32_t generator = words_[2] == kNaga ? kNaga : words_[2] >> 16;
  const auto* known = std::ranges::find_if(kNames, [&](const auto& name) { return name.first == generator; });
  return known != kNames.end() ? std::string(known->second) : fmt::format("generator {}", generator);
}

std::span<const Instruction> Module::part(Part part) const {
  const auto index = static_cast<size_t>(part);
  return std::span(instructions_).subspan(part_starts_[index], part_starts_[index + 1] - part_starts_[index]);
}

std::span<const Instruction> Module::Function(Id id) const {
  if (Definition(id).op() != spv::OpFunction) Fail("malformed SPIR-V: id {} isn't a function", id);
  const std::span rest = std::span(instructions_).subspan(definitions_[id] - 1);
  const auto end = std::ranges::find_if(rest.subspan(1), [](Instruction instruction) {
    return instruction.op() == spv::OpFunctionEnd || instruction.op() == spv::OpFunction;
  });
  if (end == rest.end() || end->op() != spv::OpFunctionEnd)
    Fail("malformed SPIR-V: function {} has no end", id);
  return {rest.begin(), end + 1};
}

Instruction Module::Definition(Id id) const {
  const std::optional<Instruction> definition = FindDefinition(id);
  if (!definition) Fail("malformed SPIR-V: id {} has no definition", id);
  return *definition;
}

std::optional<Instruction> Module::FindDefinition(Id id) const {
  if (id >= bound() || definitions_[id] == 0) return std::nullopt;
  return instructions_[definitions_[id] - 1];
}

bool Module::IsGlobal(Id id) const {
  return FindDefinition(id) && definitions_[id] <= part_starts_[static_cast<size_t>(Part::kFunctions)];
}

std::string_view Module::String(Id id) const {
  const Instruction string = Definition(id);
  if (string.op() != spv::OpString) Fail("malformed SPIR-V: id {} isn't a string", id);
  return string.StringAt(1);
}

std::optional<uint32_t> Module::Constant(Id id) const {
  const Instruction constant = Definition(id);
  return constant.op() == spv::OpConstant ? std::optional(constant[2]) : std::nullopt;
}

bool Module::HasCapability(spv::Capability capability) const {
  return std::ranges::any_of(part(Part::kCapabilities),
                             [&](Instruction declared) { return declared[0] == capability; });
}

bool Module::HasExtension(std::string_view name) const {
  return std::ranges::any_of(part(Part::kExtensions), [&](Instruction declared) {
    return declared.op() == spv::OpExtension && declared.StringAt(0) == name;
  });
}

std::vector<Id> Module::Imports(std::string_view name) const {
  std::vector<Id> ids;
  for (const Instruction import : part(Part::kImports)) {
    if (import.op() == spv::OpExtInstImport && import.StringAt(1) == name) ids.push_back(import[0]);
  }
  return ids;
}

Instruction Module::MemoryModel() const {
  const std::span declarations = part(Part::kEntryPoints);
  const auto model = std::ranges::find(declarations, spv::OpMemoryModel, &Instruction::op);
  if (model == declarations.end()) Fail("malformed SPIR-V: it has no memory model");
  return *model;
}

std::span<const Instruction> Module::Annotations(Id id) const {
  const auto found = annotations_.find(id);
  return found == annotations_.end() ? std::span<const Instruction>() : found->second;
}

std::optional<uint32_t> Module::Decoration(Id id, spv::Decoration decoration) const {
  for (const Instruction annotation : Annotations(id)) {
    if (annotation.op() == spv::OpDecorate && annotation[1] == decoration)
      return FirstOperandAfter(annotation, 1);
  }
  return std::nullopt;
}

std::optional<uint32_t> Module::MemberDecoration(Id id, uint32_t member, spv::Decoration decoration) const {
  for (const Instruction annotation : Annotations(id)) {
    if (annotation.op() == spv::OpMemberDecorate && annotation[1] == member && annotation[2] == decoration) {
      return FirstOperandAfter(annotation, 2);
    }
  }
  return std::nullopt;
}

}  // namespace shaderlog::spirv
