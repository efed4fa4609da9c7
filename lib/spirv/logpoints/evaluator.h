#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lib/spirv/logpoints/variable_reader.h"
#include "lib/spirv/pass.h"

namespace shaderlog::spirv {

// Emits the expressions of a logpoint at one program point. A name is one of the shader's variables, or else
// one of
// --where's fields. Each method throws an Error that tells the user what is wrong with the expression there.
class Evaluator {
 public:
  // An earlier variable of `scope` hides a later one of its name. The other arguments must outlive it.
  Evaluator(Builder& code, Logger& logger, Variables& variables, const ProgramPoint& point,
            std::vector<Variable> scope);

  VariableReader& reader() { return reader_; }
  Arithmetic& arithmetic() { return arithmetic_; }

  // Follows a path such as "lights[i + 1].colour.rg". Returns nothing if no variable has its first name.
  std::optional<VariablePart> Find(std::string_view path);
  Number Evaluate(const Expression& expression);

 private:
  std::optional<Variable> FindVariable(std::string_view name);
  VariablePart ElementOf(VariablePart container, std::string_view index);
  std::vector<Number> NumbersIn(std::string_view path);
  void AddNumbers(const VariablePart& part, std::vector<Number>& numbers);
  Number TestAny(Operation test, std::string_view path);
  Number EvaluateDot(const Expression::Step& step);

  Builder& code_;
  Logger& logger_;
  Variables& variables_;
  ProgramPoint point_;
  std::vector<Variable> scope_;
  VariableReader reader_;
  Arithmetic arithmetic_;
};

}  // namespace shaderlog::spirv
