#include "lib/debugger/statement_filter.h"

#include <algorithm>

#include "lib/debugger/effects.h"
#include "lib/debugger/evaluation.h"
#include "lib/expression/binding.h"
#include "lib/filter/names.h"

namespace shaderlog::debugger {

StatementFilter::StatementFilter(std::span<const FilterTerm> terms, const Recording& recording) {
  const Filter filter = Filter::Parse(terms);
  sites_ = filter.sites;
  std::vector<spirv::Variable> known;
  for (const auto& [id, code] : recording.shaders())
    std::ranges::move(code.AllVariables(), std::back_inserter(known));
  for (const std::string& text : filter.conditions) {
    Condition& condition = conditions_.emplace_back(Condition{Expression::Parse(text)});
    for (std::string& root : RootsOf(condition.expression)) {
      if (root.starts_with('%') || std::ranges::count(known, root, &spirv::Variable::name) != 0) {
        condition.variables.push_back(std::move(root));
      } else if (!IsFieldName(root) && recording.size() != 0) {
        Fail<UsageError>("--where: {}", DescribeUnknownName(root, known));
      }
    }
  }
}

bool StatementFilter::IsAtSite(const Replay& replay, size_t statement) const {
  const Moment begin = replay.statements()[statement].begin;
  const spirv::Position& position = replay.FrameOf(begin).position;
  const Interval lines = replay.code().map().OutlineOf(position.file).StatementAt(position.line);
  return std::ranges::any_of(sites_, [&](const SitePattern& site) {
    if (!site.file.empty())
      return site.numbers.first <= lines.last && site.numbers.last >= lines.first &&
             PathsMatch(position.file, site.file);
    for (Moment event = begin; event < replay.EndOf(statement); ++event) {
      const Site* step = replay.InstructionAt(event).site;
      if (step != nullptr && site.numbers.Contains(static_cast<uint64_t>(step->id))) return true;
    }
    return false;
  });
}

bool StatementFilter::Passes(const Replay& replay, size_t statement) const {
  if (!sites_.empty() && !IsAtSite(replay, statement)) return false;
  if (conditions_.empty()) return true;
  const std::vector<Effect> effects = EffectsOf(replay, statement);
  return std::ranges::any_of(conditions_, [&](const Condition& condition) {
    const auto is_named = [&](const Effect& effect) {
      return std::ranges::count(condition.variables, spirv::RootOf(effect.value.name())) != 0;
    };
    if (!condition.variables.empty() && sites_.empty() && std::ranges::none_of(effects, is_named))
      return false;
    try {
      return Holds(Frame::After(replay, statement), condition.expression);
    } catch (const NoValue&) {
      return false;
    }
  });
}

}  // namespace shaderlog::debugger
