// Finds where in a function's code a source line has run.
#pragma once

#include <string_view>
#include <vector>

#include "lib/spirv/debug/source_map.h"

namespace shaderlog::spirv {

// A point at which a logpoint logs.
struct Stop {
  ProgramPoint point;
  std::vector<size_t> code;  // The instructions that the logpoint is about, without those of inlined calls.
};

// A line that has code, with the other lines of its statement.
struct CodeLine {
  std::string_view file;
  uint32_t line = 0;
  Interval statement;
};

// Returns the line in each of the module's files that `file` names. If it has no code, the next line of its
// function that does stands in for it.
std::vector<CodeLine> FindCodeLines(const SourceMap& map, std::string_view file, uint32_t line);

// Returns stops of which exactly one is passed each time that control leaves the line. The line of a loop's
// head is left at each test of its condition.
std::vector<Stop> StopsOnLeaving(const SourceMap& map, const MappedFunction& function, const CodeLine& line);

// Returns a stop after each stretch of the line's code, such as the two of `if (a) b = c;`.
std::vector<Stop> StopsAfterEachStretch(const SourceMap& map, const MappedFunction& function,
                                        const CodeLine& line);

}  // namespace shaderlog::spirv
