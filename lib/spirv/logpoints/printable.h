// Lists what logpoints can print.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/expression/logpoint.h"
#include "lib/record/level.h"
#include "lib/spirv/entry_point.h"

namespace shaderlog::spirv {

struct PrintableVariable {
  bool operator==(const PrintableVariable&) const = default;

  std::string name;
  std::string type;       // Empty if it isn't known.
  std::string_view kind;  // One of kVariableKindNames, or "result".
  SourceLine declared;
  std::vector<std::string> members;  // Of a struct, or of an array's elements.
  std::string problem;               // Such as "optimized out".
};

// Returns all the variables of an entry point, whatever their scope.
std::vector<PrintableVariable> ListVariables(const Module& module, EntryPoint entry);

// What a logpoint can print after one line.
struct LineVariables {
  SourceLine line;  // The next one with code, if that one has none.
  std::vector<PrintableVariable> variables;
};

// The line's results are among the variables if it assigns none. Returns nothing if the entry point lacks the
// line.
std::optional<LineVariables> ListVariablesAt(const Module& module, EntryPoint entry, const Logpoint& place);

}  // namespace shaderlog::spirv
