#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/debugger/recording.h"
#include "lib/expression/expression.h"

namespace shaderlog::debugger {

// Applies --site and --where to the statements of a replay. Without --site, a statement passes a condition
// only if it assigns one of the variables that the condition names, and the condition holds afterwards.
class StatementFilter {
 public:
  // Throws a UsageError if a condition has a name that no shader of the recording knows.
  StatementFilter(std::span<const FilterTerm> terms, const Recording& recording);

  bool passes_all() const { return sites_.empty() && conditions_.empty(); }
  bool Passes(const Replay& replay, size_t statement) const;

 private:
  struct Condition {
    Expression expression;
    std::vector<std::string> variables;
  };

  bool IsAtSite(const Replay& replay, size_t statement) const;

  std::vector<SitePattern> sites_;
  std::vector<Condition> conditions_;
};

}  // namespace shaderlog::debugger
