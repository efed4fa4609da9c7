#include "lib/spirv/printf_pass.h"

#include <spirv/unified1/NonSemanticDebugPrintf.h>

#include <algorithm>

#include "lib/spirv/debug/debug_info.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace {

constexpr std::string_view kInstructionSet = "NonSemantic.DebugPrintf";

bool IsFromSet(Instruction instruction, std::span<const Id> imports) {
  return instruction.op() == spv::OpExtInst && std::ranges::count(imports, instruction[2]) != 0;
}

bool IsPrintf(Instruction instruction, std::span<const Id> imports) {
  return IsFromSet(instruction, imports) && instruction[3] == NonSemanticDebugPrintfDebugPrintf;
}

// One message of a shader.
struct Printf {
  Instruction call;
  std::string format;  // With its lead-in, which was a call of its own.
  SourceLine source;
};

std::vector<Printf> FindPrintfs(const Module& module, std::span<const std::span<const Instruction>> functions,
                                std::span<const Id> imports) {
  std::vector<Printf> found;
  SourceLines lines(module);
  for (const std::span<const Instruction> function : functions) {
    std::optional<std::string_view> lead_in;
    for (const Instruction instruction : function) {
      lines.Visit(instruction);
      if (!IsPrintf(instruction, imports)) continue;
      const std::string_view format = module.String(instruction[4]);
      if (lead_in) found.pop_back();
      found.push_back({instruction, std::string(lead_in.value_or("")).append(format), lines.Current()});
      lead_in = instruction.From(5).empty() ? LeadIn(format) : std::nullopt;
    }
  }
  return found;
}

// An argument without a typed definition, such as a string, is opaque.
ArgumentType TypeOfArgument(const Module& module, Id argument) {
  const std::optional<Instruction> definition = module.FindDefinition(argument);
  if (!definition || definition->op() == spv::OpString) return {ScalarKind::kOpaque};
  const std::optional<Instruction> type = module.FindDefinition((*definition)[0]);
  return type ? ArgumentTypeOf(module, *type) : ArgumentType{ScalarKind::kOpaque};
}

void LogPrintf(Editor& editor, Logger& logger, const Printf& message) {
  const Instruction call = message.call;
  const Module& module = editor.module();
  Builder code(editor);
  std::vector<ArgumentType> types;
  std::vector<Id> words;
  for (const Id argument : call.From(5).first(std::min<size_t>(call.From(5).size(), kMaxRecordWords))) {
    ArgumentType type = TypeOfArgument(module, argument);
    if (words.size() + type.words() > logger.max_argument_words()) type = {ScalarKind::kOpaque};
    types.push_back(type);
    if (type.kind == ScalarKind::kOpaque) continue;
    std::ranges::copy(EmitWords(code, argument, module.TypeOf(argument)), std::back_inserter(words));
  }

  const std::string_view format = std::string_view(message.format).substr(0, kMaxTextBytes);
  Site site{.level = LevelOfMessage(format),
            .source = PanicLocation(format).value_or(message.source),
            .format = PrintfFormat(std::string(format), types)};
  logger.Log(code, std::move(site), words);
  editor.Replace(call, code.Take());
}

void RemoveInstructionSet(Editor& editor, std::span<const Id> imports) {
  const Module& module = editor.module();
  for (const Part part : {Part::kGlobals, Part::kFunctions}) {
    for (const Instruction instruction : module.part(part)) {
      if (!IsFromSet(instruction, imports)) continue;
      editor.Remove(instruction);
      for (const Instruction annotation : module.Annotations(instruction[1])) editor.Remove(annotation);
    }
  }
  for (const Instruction name : module.part(Part::kDebug)) {
    if (name.op() != spv::OpName) continue;
    const std::optional<Instruction> named = module.FindDefinition(name[0]);
    if (std::ranges::count(imports, name[0]) != 0 || (named && IsFromSet(*named, imports)))
      editor.Remove(name);
  }

  bool needs_extension = false;
  for (const Instruction import : module.part(Part::kImports)) {
    if (std::ranges::count(imports, import[0]) != 0) {
      editor.Remove(import);
    } else {
      needs_extension |= import.StringAt(1).starts_with("NonSemantic.");
    }
  }
  for (const Instruction extension : module.part(Part::kExtensions)) {
    if (!needs_extension && extension.StringAt(0) == "SPV_KHR_non_semantic_info") editor.Remove(extension);
  }
}

}  // namespace

bool IsPrintf(const Module& module, Instruction instruction) {
  return instruction.op() == spv::OpExtInst && IsPrintf(instruction, module.Imports(kInstructionSet));
}

uint32_t CountPrintfs(const Module& module, EntryPoint entry) {
  const std::vector<Id> imports = module.Imports(kInstructionSet);
  if (imports.empty()) return 0;
  return static_cast<uint32_t>(FindPrintfs(module, ReachableFunctions(module, entry), imports).size());
}

void LogPrintfs(Editor& editor, Logger& logger) {
  const std::vector<Id> imports = editor.module().Imports(kInstructionSet);
  if (imports.empty()) return;
  RemoveInstructionSet(editor, imports);
  for (const Printf& message : FindPrintfs(editor.module(), editor.functions(), imports)) {
    LogPrintf(editor, logger, message);
  }
}

}  // namespace shaderlog::spirv
