// Finds the shaders that a logpoint is for.
#pragma once

#include <set>
#include <string>

#include "lib/expression/logpoint.h"
#include "lib/record/definitions.h"
#include "lib/spirv/entry_point.h"

namespace shaderlog::spirv {

// What a module itself calls a shader. Either may be empty.
struct SourceNames {
  std::string file;      // The first that the module names.
  std::string function;  // Dawn gives every entry point one name, but keeps the function's.
};
SourceNames SourceNamesOf(const Module& module, EntryPoint entry);

// A logpoint is for a shader if it passes both of these tests.
//
// The first is for one with no line. That must give the shader's hash, its name, its entry point, one of its
// SourceNames, or the name of a pipeline that has it.
bool MatchesByName(const Logpoint& logpoint, const Shader& shader, const SourceNames& names,
                   std::string_view pipeline);
// The second is for one with a line. The entry point must have code there.
bool MatchesByLine(const Logpoint& logpoint, const Module& module, EntryPoint entry);

// Gathers what a run's shaders offer, in order to say why a logpoint is for none of them.
class LogpointSearch {
 public:
  void AddShader(const Shader& shader, const SourceNames& names);
  void AddCode(const Module& module);

  std::string ExplainMiss(const Logpoint& logpoint) const;
  // Returns a whole sentence, which also names the logpoint.
  std::string DescribeMiss(const Logpoint& logpoint) const;

 private:
  std::set<std::string> files_, shaders_;
  std::set<std::string> compilers_without_lines_;
};

}  // namespace shaderlog::spirv
