#include "lib/spirv/logpoints/search.h"

#include <algorithm>

#include "lib/filter/names.h"
#include "lib/filter/selection.h"
#include "lib/record/limits.h"
#include "lib/spirv/instrument.h"
#include "lib/spirv/logpoints/line_stops.h"

namespace shaderlog::spirv {
namespace {

std::set<std::string_view> FilesWithLines(const Module& module) {
  std::set<std::string_view> files;
  SourceLines lines(module);
  for (const Instruction instruction : module.part(Part::kFunctions)) {
    lines.Visit(instruction);
    if (lines.line() != 0) files.insert(lines.file());
  }
  return files;
}

std::string ListSome(const std::set<std::string>& names) {
  constexpr size_t kMaxListed = 12;
  std::vector<std::string> listed(names.begin(), names.end());
  if (listed.size() > kMaxListed) {
    listed.resize(kMaxListed);
    listed.push_back(fmt::format("and {} more", names.size() - kMaxListed));
  }
  return Join(listed, ", ");
}

std::string_view HowToGetLines(std::string_view compiler) {
  static const std::map<std::string_view, std::string_view> remedies{
      {"glslang", "so compile it with -gVS or -g"},
      {"shaderc", "so compile it with -g"},
      {"DXC", "so compile it with -fspv-debug=vulkan-with-source"},
      {"Slang", "so compile it with -g2"},
      {"naga", "so turn on wgpu's InstanceFlags::DEBUG"},
      {"rust-gpu", "so build it with SpirvMetadata::Full"},
      {"rspirv", "so if it is rust-gpu's, build it with SpirvMetadata::Full"},
      {"Tint",
       "and Dawn can't add them, so turn on its toggle disable_symbol_renaming and print 'SHADER NAME'"}};
  const auto found = remedies.find(compiler);
  return found != remedies.end() ? found->second
                                 : "so compile it with debug information, or print 'SHADER:%ID'";
}

std::string_view MainFileOf(const Module& module) {
  for (const Instruction debug : module.part(Part::kDebug)) {
    if (debug.op() == spv::OpSource && debug.operand_count() > 2) return module.String(debug[2]);
  }
  const DebugInfoSet debug_set(module);
  for (const Instruction global : module.part(Part::kGlobals)) {
    if (debug_set.OpOf(global) == NonSemanticShaderDebugInfo100DebugSource) return module.String(global[4]);
  }
  return {};
}

}  // namespace

SourceNames SourceNamesOf(const Module& module, EntryPoint entry) {
  SourceNames names{std::string(MainFileOf(module).substr(0, kMaxTextBytes))};
  for (const Instruction debug : module.part(Part::kDebug)) {
    if (debug.op() == spv::OpName && debug[0] == entry.function())
      names.function = debug.StringAt(1).substr(0, kMaxLabelBytes);
  }
  return names;
}

bool MatchesByName(const Logpoint& logpoint, const Shader& shader, const SourceNames& names,
                   std::string_view pipeline) {
  const std::string& name = logpoint.where;
  return logpoint.place == Logpoint::Place::kLine || NamesShader(name, shader) ||
         MatchesName(name, shader.entry) || PathsMatch(name, names.file) ||
         MatchesName(name, names.function) || MatchesName(name, pipeline);
}

bool MatchesByLine(const Logpoint& logpoint, const Module& module, EntryPoint entry) {
  if (logpoint.place != Logpoint::Place::kLine) return true;
  const auto is_its_file = [&](std::string_view file) { return PathsMatch(file, logpoint.where); };
  if (std::ranges::none_of(FilesWithLines(module), is_its_file)) return false;
  const SourceMap map(module);
  const std::vector<const MappedFunction*> functions = map.FunctionsOf(entry);
  return std::ranges::any_of(FindCodeLines(map, logpoint.where, logpoint.number), [&](const CodeLine& line) {
    return std::ranges::any_of(functions, [&](const MappedFunction* function) {
      return !StopsAfterEachStretch(map, *function, line).empty();
    });
  });
}

void LogpointSearch::AddShader(const Shader& shader, const SourceNames& names) {
  const std::string& entry = names.function.empty() ? shader.entry : names.function;
  shaders_.insert(shader.name.empty()
                      ? fmt::format("{} ({} '{}')", shader.HashText(), kStageNames[shader.stage], entry)
                      : std::string(WithoutDawnPrefix(shader.name)));
}

void LogpointSearch::AddCode(const Module& module) {
  const std::set<std::string_view> files = FilesWithLines(module);
  if (files.empty()) compilers_without_lines_.insert(module.Compiler());
  for (const std::string_view file : files) files_.emplace(file);
}

std::string LogpointSearch::ExplainMiss(const Logpoint& logpoint) const {
  if (shaders_.empty()) return "there is no shader";
  if (logpoint.place != Logpoint::Place::kLine)
    return fmt::format("no shader or source file is called '{}'; there are {}", logpoint.where,
                       ListSome(shaders_));
  if (std::ranges::any_of(files_, [&](const std::string& file) { return PathsMatch(file, logpoint.where); }))
    return fmt::format("no shader has code at line {} of '{}', or later in that function", logpoint.number,
                       logpoint.where);
  if (files_.empty() && compilers_without_lines_.empty())
    return fmt::format("no shader has code at line {} of '{}', and none is at hand to say more",
                       logpoint.number, logpoint.where);
  std::string why = fmt::format("no shader has lines of '{}'", logpoint.where);
  if (!files_.empty()) why += fmt::format("; there are lines of {}", ListSome(files_));
  for (const std::string& compiler : compilers_without_lines_)
    why += fmt::format("; a shader from {} has no lines, {}", compiler, HowToGetLines(compiler));
  return why;
}

std::string LogpointSearch::DescribeMiss(const Logpoint& logpoint) const {
  return fmt::format("{}matched nothing: {}", LogpointPrefix(logpoint.text), ExplainMiss(logpoint));
}

}  // namespace shaderlog::spirv
