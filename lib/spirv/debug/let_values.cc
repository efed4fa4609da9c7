#include "lib/spirv/debug/let_values.h"

#include <algorithm>
#include <unordered_map>

#include "lib/spirv/pointers.h"

namespace shaderlog::spirv {
namespace {

// Returns the index of the last instruction that may use each id. A literal that equals an id counts too.
std::unordered_map<Id, size_t> LastUses(const MappedFunction& function) {
  std::unordered_map<Id, size_t> last_uses;
  for (size_t at = 0; at < function.instructions.size(); ++at) {
    if (function.instructions[at].op() == spv::OpLine) continue;
    for (const uint32_t operand : function.instructions[at].From(0)) last_uses[operand] = at;
  }
  return last_uses;
}

// Returns the `let` that has each line to itself.
std::map<uint64_t, const SourceOutline::Declaration*> LetsByLine(const SourceOutline& outline) {
  std::map<uint64_t, const SourceOutline::Declaration*> lets;
  for (const SourceOutline::Declaration& declaration : outline.declarations()) {
    const auto [entry, is_new] = lets.try_emplace(declaration.statement.first, &declaration);
    if (!is_new || !declaration.is_let) entry->second = nullptr;
  }
  return lets;
}

}  // namespace

std::map<const SourceOutline::Declaration*, Id> FindLetValues(const SourceMap& map,
                                                              const MappedFunction& function) {
  const std::vector<size_t>& code = function.code;
  std::map<std::string_view, std::map<uint64_t, const SourceOutline::Declaration*>> lets;
  std::map<const SourceOutline::Declaration*, std::vector<size_t>> statements;
  for (const size_t at : code) {
    const Position& position = function.positions[at];
    const SourceOutline& outline = map.OutlineOf(position.file);
    if (!lets.contains(position.file)) lets[position.file] = LetsByLine(outline);
    if (const auto* let = lets[position.file][outline.StatementAt(position.line).first])
      statements[let].push_back(at);
  }

  std::map<const SourceOutline::Declaration*, Id> values;
  if (statements.empty()) return values;
  const std::unordered_map<Id, size_t> last_uses = LastUses(function);
  const auto value_at = [&](size_t at) { return ValueOf(map.module(), function.instructions[at]); };
  for (const auto& [let, statement] : statements) {
    const size_t last = statement.back();
    const auto is_used_later = [&](size_t at) {
      return at != last && value_at(at) && last_uses.at(*value_at(at)) > last;
    };
    // A value that only feeds a phi is one branch of the initializer.
    const bool feeds_phi = value_at(last) &&
                           function.instructions[last_uses.at(*value_at(last))].op() == spv::OpPhi &&
                           function.positions[last_uses.at(*value_at(last))].line <= let->statement.last;
    const auto next = std::ranges::upper_bound(code, last);
    const bool runs_on =
        next != code.end() && (function.positions[*next].file != function.positions[last].file ||
                               !let->scope.Contains(function.positions[*next].line));
    if (value_at(last) && !feeds_phi && !runs_on && std::ranges::none_of(statement, is_used_later))
      values[let] = *value_at(last);
  }
  return values;
}

}  // namespace shaderlog::spirv
