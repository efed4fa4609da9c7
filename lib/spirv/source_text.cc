#include "lib/spirv/source_text.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <charconv>

#include "lib/record/step.h"

namespace shaderlog::spirv {
namespace {

struct File {
  std::string name, text;
};

std::vector<File> FilesOf(const Module& module) {
  std::vector<File> files;
  for (const Instruction debug : module.part(Part::kDebug)) {
    if (debug.op() == spv::OpSource && debug.operand_count() > 3)
      files.push_back({std::string(module.String(debug[2])), std::string(debug.StringAt(3))});
    if (debug.op() == spv::OpSourceContinued && !files.empty()) files.back().text += debug.StringAt(0);
  }
  const std::vector<Id> imports = module.Imports("NonSemantic.Shader.DebugInfo.100");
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

SourceText::SourceText(const Module& module) {
  for (File& file : FilesOf(module)) AddFile(std::move(file.name), file.text);
}

// Compilers put lines of their own ahead of the text, and then `#line 1`.
void SourceText::AddFile(std::string file, std::string_view text) {
  constexpr std::string_view kDirective = "#line ";
  uint32_t number = 1;
  for (std::string_view line : Split(text, '\n')) {
    line = Trim(line);
    if (!line.starts_with(kDirective)) {
      files_[file][number++] = line.substr(0, BasicBlock::kMaxTextBytes);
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
