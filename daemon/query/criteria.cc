#include "daemon/query/criteria.h"

#include <re2/re2.h>

#include <algorithm>

#include "lib/base/units.h"
#include "lib/expression/binding.h"
#include "lib/expression/evaluation.h"
#include "lib/filter/selection.h"

namespace shaderlog::daemon {
namespace {

uint64_t IdOf(const RunPointer& stored) { return static_cast<uint64_t>(stored->run.id); }

std::shared_ptr<const RE2> Compile(const std::string& pattern) {
  if (pattern.size() > Criteria::kMaxPatternBytes) {
    Fail<UsageError>("--grep: a pattern of {} bytes is over the limit of {}", pattern.size(),
                     Criteria::kMaxPatternBytes);
  }
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(2 * kMiB);
  auto compiled = std::make_shared<RE2>(pattern, options);
  if (!compiled->ok()) Fail<UsageError>("--grep: {}", compiled->error());
  return compiled;
}

Expression ParseCondition(std::string_view text) {
  try {
    return Expression::Parse(text);
  } catch (const SyntaxError& error) {
    Fail<UsageError>("--where: {}", error.what());
  }
}

void CheckNamedRuns(std::span<const Interval> wanted, const RunTable& runs) {
  for (const auto& [first, last] : wanted) {
    if (first != last || runs.Find(RunId{first})) continue;
    const bool existed = first != 0 && first <= runs.totals().marks.run;
    Fail("there is no run {}{}; 'shaderlog runs' lists those there are", first, existed ? " any more" : "");
  }
}

}  // namespace

Criteria::Criteria(std::span<const FilterTerm> terms, const RunTable& runs, DefaultRuns default_runs)
    : terms_(terms.begin(), terms.end()),
      filter_(Filter::Parse(terms)),
      takes_whole_runs_(
          std::ranges::all_of(terms, [](const FilterTerm& term) { return term.name == "run"; })) {
  if (filter_.patterns.size() > kMaxPatterns) {
    Fail<UsageError>("--grep: over the limit of {} patterns; join some with |", kMaxPatterns);
  }
  for (const std::string& pattern : filter_.patterns) patterns_.push_back(Compile(pattern));
  if (filter_.conditions.size() > kMaxConditions) {
    Fail<UsageError>("--where: over the limit of {} conditions; join some with ||", kMaxConditions);
  }
  for (const std::string& condition : filter_.conditions) conditions_.push_back(ParseCondition(condition));

  CheckNamedRuns(filter_.runs, runs);
  if (filter_.last_run || (filter_.runs.empty() && default_runs == DefaultRuns::kLatest)) {
    // In an empty store, the latest run is the first one to come. A tail can wait for that.
    const uint64_t next = runs.totals().marks.run + 1;
    const RunPointer newest = runs.FindLatest();
    const uint64_t latest = newest ? IdOf(newest) : next;
    filter_.runs.push_back({latest, latest});
  }
}

Criteria Criteria::FromLevel(Level level) const {
  Criteria narrowed = *this;
  narrowed.filter_.level = std::max(filter_.level.value_or(level), level);
  narrowed.takes_whole_runs_ = false;
  return narrowed;
}

std::span<const Interval> Criteria::run_ids() const {
  static constexpr Interval kAll;
  return filter_.runs.empty() ? std::span(&kAll, 1) : std::span(filter_.runs);
}

bool Criteria::Selects(const StoredRun& stored) const {
  return Passes(filter_.runs, static_cast<uint64_t>(stored.run.id));
}

std::vector<RunPointer> Criteria::FindRuns(const RunTable& runs) const { return runs.FindAll(run_ids()); }

RunPointer Criteria::FindLatestRun(const RunTable& runs, uint64_t last_id) const {
  RunPointer latest;
  for (const auto& [first, last] : run_ids()) {
    const RunPointer found = runs.FindLatest({first, std::min(last, last_id)});
    if (found && (!latest || IdOf(found) > IdOf(latest))) latest = found;
  }
  return latest;
}

std::optional<std::string> Criteria::FindMeaninglessCondition(const Store& store,
                                                              std::span<const RunPointer> runs) const {
  for (const Expression& condition : conditions_) {
    if (const auto problem = FindMeaningless(condition, store, runs)) return "--where: " + *problem;
  }
  return std::nullopt;
}

void Criteria::TestValues(const Definitions& definitions, const Batch& batch, std::vector<Row>& rows) const {
  if (!conditions_.empty()) KeepWhere(conditions_, definitions, batch, rows);
  if (patterns_.empty()) return;
  const RowIndex index(batch);
  std::array<uint32_t, kMaxRecordWords> words;
  std::string message;
  std::erase_if(rows, [&](Row row) {
    const Site& site = definitions.site(index.TableOf(row).site);
    message.clear();
    site.format.AppendMessage(message, index.ValuesOf(row, words).subspan(site.extra_ids.words()));
    return std::ranges::none_of(patterns_,
                                [&](const auto& pattern) { return RE2::PartialMatch(message, *pattern); });
  });
}

void Criteria::CheckConditions(const Store& store, std::span<const RunPointer> runs) const {
  if (const auto problem = FindMeaninglessCondition(store, runs)) throw UsageError(*problem);
}

std::optional<std::string> FindMeaningless(const Expression& expression, const Store& store,
                                           std::span<const RunPointer> runs) {
  MeaningCheck check(expression);
  for (auto run = runs.rbegin(); run != runs.rend() && !check.passed(); ++run)
    check.AddSites(*store.DefinitionsOf(**run));
  return runs.empty() || check.passed() ? std::nullopt : std::optional(check.Problem());
}

}  // namespace shaderlog::daemon
