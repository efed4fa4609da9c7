#include "lib/spirv/debug/debug_info.h"

#include <algorithm>
#include <charconv>

#include "lib/record/step.h"

namespace shaderlog::spirv {
namespace {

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
  const DebugInfoSet debug_set(module);
  for (const Instruction global : module.part(Part::kGlobals)) {
    const std::optional<uint32_t> op = debug_set.OpOf(global);
    if (op == NonSemanticShaderDebugInfo100DebugSource && global.operand_count() > 5)
      files.push_back({std::string(module.String(global[4])), std::string(module.String(global[5]))});
    if (op == NonSemanticShaderDebugInfo100DebugSourceContinued && !files.empty())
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

// The set's name ends with its version. Each version is a superset of the one before.
DebugInfoSet::DebugInfoSet(const Module& module) {
  for (const Instruction import : module.part(Part::kImports)) {
    if (import.op() == spv::OpExtInstImport &&
        import.StringAt(1).starts_with("NonSemantic.Shader.DebugInfo."))
      imports_.push_back(import[0]);
  }
}

std::optional<uint32_t> DebugInfoSet::OpOf(Instruction instruction) const {
  if (instruction.op() != spv::OpExtInst || std::ranges::count(imports_, instruction[2]) == 0)
    return std::nullopt;
  return instruction[3];
}

void SourceLines::Visit(Instruction instruction) {
  const std::optional<uint32_t> debug_op = debug_set_.OpOf(instruction);
  // naga gives the file's first character as the place of code that has none.
  const bool is_placeless = instruction.op() == spv::OpLine && instruction[1] == 1 && instruction[2] == 1;
  if (is_placeless || instruction.op() == spv::OpNoLine || instruction.op() == spv::OpFunction ||
      debug_op == NonSemanticShaderDebugInfo100DebugNoLine) {
    line_.reset();
  } else if (instruction.op() == spv::OpLine || debug_op == NonSemanticShaderDebugInfo100DebugLine) {
    line_ = instruction;
    is_carried_over_ = false;
  } else if (instruction.op() == spv::OpLabel) {
    is_carried_over_ = true;
  }
}

std::string_view SourceLines::file() const {
  if (!line_) return {};
  return module_.String(line_->op() == spv::OpLine ? (*line_)[0] : module_.Definition((*line_)[4])[4]);
}

uint32_t SourceLines::line() const {
  if (!line_) return 0;
  return line_->op() == spv::OpLine ? (*line_)[1] : module_.Constant((*line_)[5]).value_or(0);
}

SourceText::SourceText(const Module& module) {
  for (SourceFile& file : FilesOf(module)) AddFile(std::move(file.name), file.text);
}

// Compilers put lines of their own ahead of the text, and then `#line 1`.
void SourceText::AddFile(std::string file, std::string_view text) {
  constexpr std::string_view kDirective = "#line ";
  uint32_t number = 1;
  for (const std::string_view indented : Split(text, '\n')) {
    const std::string_view line = Trim(indented);
    if (!line.starts_with(kDirective)) {
      files_[file][number] = indented.substr(0, indented.find_last_not_of(" \t\r") + 1);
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
  return line == file->second.end() ? ""
                                    : std::string(Trim(line->second).substr(0, BasicBlock::kMaxTextBytes));
}

}  // namespace shaderlog::spirv
