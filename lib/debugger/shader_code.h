#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "lib/record/definitions.h"
#include "lib/spirv/debug/variables.h"
#include "lib/spirv/probes/names.h"
#include "lib/spirv/probes/traced_values.h"

namespace shaderlog::debugger {

using spirv::Id;

// The indices that lead from a value to one of its parts.
using Path = std::vector<uint32_t>;

// An index into ShaderCode::instructions().
using CodeIndex = uint32_t;

// Where an instruction is in the source, as seen from one of the functions that were inlined around it.
struct CodeFrame {
  spirv::Position position;  // Its line is the first of the statement.
  // The same for all the instructions of a statement, and 0 outside any. In a shader without lines, each
  // instruction is a statement.
  uint32_t statement = 0;
};

struct CodeInstruction {
  spv::Op op() const { return instruction.op(); }

  spirv::Instruction instruction;
  const spirv::MappedFunction* function = nullptr;
  size_t at = 0;                  // Its index in the function.
  std::vector<CodeFrame> frames;  // Innermost first, and never empty.
  Id result = 0;                  // 0 unless that is a value or a pointer.
  std::vector<spirv::Access> accesses;
  bool has_effect = false;  // False for lines, scopes and merge instructions.
  bool is_code = false;     // It carries out a part of its statement.
  bool is_pointer = false;
  bool is_printf = false;

  // These are set if the trace records it.
  const Site* site = nullptr;
  Id recorded = 0;           // The value that it records, if any.
  uint32_t value_words = 0;  // How many words of that are in its first record.
};

// A traced shader's module, tied to the sites of its trace. All the shader's replays share it. It fills
// caches as it is read, so it isn't thread-safe.
class ShaderCode {
 public:
  // What a step's site stands for.
  struct StepSite {
    CodeIndex instruction = 0;
    uint32_t words = 0;
    bool continues = false;  // It has more of the value of the step before it.
  };

  // A DebugValue, which gives a value to a variable of optimized code.
  struct Binding {
    const spirv::Variable* variable = nullptr;
    Id value = 0;
    Path path;
  };

  // Throws if the sites don't fit the module. The definitions must outlive it.
  ShaderCode(std::vector<uint32_t> words, const Definitions& definitions, ShaderId shader);
  ShaderCode(const ShaderCode&) = delete;

  const Definitions& definitions() const { return definitions_; }
  const Shader& shader() const { return shader_; }
  const spirv::Module& module() const { return module_; }
  const spirv::SourceMap& map() const { return map_; }
  const spirv::Names& names() const { return names_; }
  spirv::Variables& variables() const { return variables_; }
  bool has_lines() const { return has_lines_; }

  // The entry point's functions in the module's order, and then the specialization constants that are traced.
  const std::vector<CodeInstruction>& instructions() const { return instructions_; }
  const CodeInstruction& operator[](CodeIndex index) const { return instructions_[index]; }
  CodeIndex first_constant() const { return first_constant_; }
  // Finds the definition of a result, a label or a function.
  std::optional<CodeIndex> Find(Id id) const;
  // Returns null for any site that isn't one of this shader's steps.
  const StepSite* StepOf(SiteId site) const;
  // Returns the CodeFrame::statement of the statement that starts on a line, or 0 if it has no code.
  uint32_t StatementOf(std::string_view file, uint64_t line) const;
  // Returns text such as "%28 = OpIAdd %26 1".
  std::string Disassemble(CodeIndex index) const;

  // Returns the name of the source's function at that frame of an instruction.
  std::string FunctionName(CodeIndex index, size_t frame) const;
  // Returns the lines of a file by their numbers. It is empty if the module lacks the text.
  const spirv::SourceText::Lines& TextOf(std::string_view file) const;

  // Returns the variables that are in scope before an instruction, or after it: locals first, and then
  // globals.
  const std::vector<spirv::Variable>& InScope(CodeIndex index, size_t frame, bool is_after) const;
  // Returns every local and global, whatever its scope.
  std::vector<spirv::Variable> AllVariables() const;
  spirv::ProgramPoint PointAt(CodeIndex index, size_t frame, bool is_after) const;
  // Returns the variable that a pointer or a result stands for, or null. Each member of a block without a
  // name is a variable, so `path` is the way on from the pointer.
  const spirv::Variable* VariableOf(Id id, std::span<const uint32_t> path = {}) const;
  const Binding* BindingAt(CodeIndex index) const;

  const spirv::DataType& TypeOf(Id value) const;
  // Returns the scalars and vectors of a value, as a trace records them.
  const std::vector<spirv::ValuePart>& PartsOf(Id value) const;

 private:
  void AddFunction(const spirv::MappedFunction& function);
  CodeInstruction Describe(spirv::Instruction instruction, const spirv::MappedFunction& function, size_t at);
  void AddVariables(const spirv::MappedFunction& function);
  void TieSites();
  CodeIndex FindStep(const Step& step, CodeIndex after) const;
  std::vector<spirv::Variable> FindInScope(const spirv::ProgramPoint& point) const;
  bool IsDeclaredAhead(const spirv::Variable& variable, const spirv::ProgramPoint& point) const;

  const Definitions& definitions_;
  const Shader& shader_;
  const std::vector<uint32_t> words_;
  const spirv::Module module_;
  const spirv::SourceMap map_;
  const spirv::Names names_;
  mutable spirv::Variables variables_;
  bool has_lines_ = false;

  std::vector<CodeInstruction> instructions_;
  CodeIndex first_constant_ = 0;
  std::unordered_map<Id, CodeIndex> definitions_by_id_;
  std::unordered_map<SiteId, StepSite> steps_;
  std::map<std::pair<std::string_view, uint64_t>, uint32_t> statements_;  // By file and first line.

  std::deque<spirv::Variable> locals_;
  std::multimap<Id, const spirv::Variable*> variables_by_id_;
  std::unordered_map<CodeIndex, Binding> bindings_;
  mutable std::map<std::tuple<CodeIndex, size_t, bool>, std::vector<spirv::Variable>> scopes_;
  mutable std::unordered_map<Id, std::vector<spirv::ValuePart>> parts_;  // By type.
};

}  // namespace shaderlog::debugger
