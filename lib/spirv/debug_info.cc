#include "lib/spirv/debug_info.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <charconv>

#include "lib/record/step.h"

namespace shaderlog::spirv {
namespace {

// The set's name ends with its version. Each version is a superset of the one before.
std::vector<Id> DebugInfoImports(const Module& module) {
  std::vector<Id> ids;
  for (const Instruction import : module.part(Part::kImports)) {
    if (import.op() == spv::OpExtInstImport &&
        import.StringAt(1).starts_with("NonSemantic.Shader.DebugInfo."))
      ids.push_back(import[0]);
  }
  return ids;
}

struct SourceFile {
  std::string name, text;
};

std::vector<SourceFile> FilesOf(const Module& module) {
  std::vector<SourceFile> files;
  for (const Instruction debug : module.part(Part::kDebug)) {
    if (debug.op() == spv::OpSource && debug.operand_count() > 3)
      files.push_back({std::string(module.String(debug[2])), std::string(debug.StringAt(3))});
    if (debug.op() == spv::OpSourceContinued && !files.empty()) files.back().text += debug.StringAt(0);
  }
  const std::vector<Id> imports = DebugInfoImports(module);
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (global.op() != spv::OpExtInst || std::ranges::count(imports, global[2]) == 0) continue;
    if (global[3] == NonSemanticShaderDebugInfo100DebugSource && global.operand_count() > 5)
      files.push_back({std::string(module.String(global[4])), std::string(module.String(global[5]))});
    if (global[3] == NonSemanticShaderDebugInfo100DebugSourceContinued && !files.empty())
      files.back().text += module.String(global[4]);
  }
  return files;
}

}  // namespace

DebugNames::DebugNames(const Module& module) {
  for (const Instruction debug : module.part(Part::kDebug)) {
    if (debug.op() == spv::OpName) names_[debug[0]] = debug.StringAt(1);
    if (debug.op() == spv::OpMemberName) member_names_[{debug[0], debug[1]}] = debug.StringAt(2);
  }
}

std::optional<std::string_view> DebugNames::Of(Id id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string_view> DebugNames::OfMember(Id type, uint32_t member) const {
  const auto found = member_names_.find({type, member});
  return found == member_names_.end() ? std::nullopt : std::optional(found->second);
}

SourceLines::SourceLines(const Module& module) : module_(module), debug_info_(DebugInfoImports(module)) {}

void SourceLines::Visit(Instruction instruction) {
  const auto is_debug = [&](NonSemanticShaderDebugInfo100Instructions which) {
    return instruction.op() == spv::OpExtInst && std::ranges::count(debug_info_, instruction[2]) != 0 &&
           instruction[3] == which;
  };
  if (instruction.op() == spv::OpLine || is_debug(NonSemanticShaderDebugInfo100DebugLine)) {
    line_ = instruction;
  } else if (instruction.op() == spv::OpNoLine || instruction.op() == spv::OpFunction ||
             is_debug(NonSemanticShaderDebugInfo100DebugNoLine)) {
    // A line should also end with its block, but glslang doesn't repeat it for `if (x) printf();`.
    line_.reset();
  }
}

SourceLine SourceLines::Current() const {
  if (!line_) return {};
  const Instruction line = *line_;
  if (line.op() == spv::OpLine) return {std::string(module_.String(line[0])), line[1]};
  const Instruction source = module_.Definition(line[4]);
  return {std::string(module_.String(source[4])), module_.Constant(line[5]).value_or(0)};
}

SourceText::SourceText(const Module& module) {
  for (SourceFile& file : FilesOf(module)) AddFile(std::move(file.name), file.text);
}

// Compilers put lines of their own ahead of the text, and then `#line 1`.
void SourceText::AddFile(std::string file, std::string_view text) {
  constexpr std::string_view kDirective = "#line ";
  uint32_t number = 1;
  for (std::string_view line : Split(text, '\n')) {
    line = Trim(line);
    if (!line.starts_with(kDirective)) {
      files_[file][number] = line.substr(0, BasicBlock::kMaxTextBytes);
      ++number;
      continue;
    }
    std::from_chars(line.begin() + kDirective.size(), line.end(), number);
    if (const std::vector<std::string_view> parts = Split(line, '"'); parts.size() == 3) file = parts[1];
  }
}

std::string SourceText::At(const SourceLine& place) const {
  const auto file = files_.find(place.file);
  if (file == files_.end()) return {};
  const auto line = file->second.find(place.line);
  return line == file->second.end() ? "" : line->second;
}

}  // namespace shaderlog::spirv
