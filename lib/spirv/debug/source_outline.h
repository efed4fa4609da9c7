#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/record/filter.h"

namespace shaderlog::spirv {

// The statements, loops and variables of one source file, as far as its brackets show them. That is enough
// for GLSL, HLSL, Slang, WGSL and Rust alike. It fills the gaps in debug information: compilers leave out
// scopes, and optimizers drop assignments without a trace. It doesn't expand macros.
//
// Every Interval is a range of lines.
class SourceOutline {
 public:
  struct Assignment {
    Interval statement;
    bool is_partial = false;
    std::string_view member;  // The field or swizzle that comes right after the variable's name, if any.
  };

  struct Declaration {
    std::string_view name;
    Interval statement;
    Interval scope;
    bool is_global = false;
    bool is_let = false;  // It names its initializer's value, and never changes.
    std::vector<Assignment> assignments;
  };

  // The lines must outlive the outline. If their brackets don't match, it is empty.
  explicit SourceOutline(const std::map<uint32_t, std::string>& lines);

  bool empty() const { return statements_.empty(); }
  const std::vector<Declaration>& declarations() const { return declarations_; }
  const std::vector<Interval>& loops() const { return loops_; }

  // Returns the declaration that the name refers to once that line has run, or null.
  const Declaration* Find(std::string_view name, uint64_t line) const;
  // Returns all the lines of the statements that have a part on that line.
  Interval StatementAt(uint64_t line) const;
  // Whether a function, or another outermost block, ends on one of these lines.
  bool HasEndOfFunction(Interval lines) const;

 private:
  class Parser;

  std::vector<Interval> statements_, loops_;  // In order.
  std::vector<uint64_t> function_ends_;
  std::vector<Declaration> declarations_;
  std::map<std::string_view, std::vector<size_t>> by_name_;  // Indices into `declarations_`.
};

}  // namespace shaderlog::spirv
