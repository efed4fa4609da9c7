// What a run captures, as `shaderlog set` changes it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "lib/record/batch.h"
#include "lib/record/run.h"

namespace shaderlog {

// Holds the capture filters of a run, each with the first submit that it applies to. Copies are cheap, and
// share nothing that changes.
class FilterHistory {
 public:
  // The constructors and Add throw a UsageError for a term that an agent can't apply.
  explicit FilterHistory(std::span<const FilterTerm> first);
  explicit FilterHistory(const Run& run);
  // Changes must be added in order of submit.
  void Add(const FilterChange& change);

  // Returns the filter for a submit, or the latest filter if the submit is unknown.
  const std::shared_ptr<const Filter>& At(std::optional<uint64_t> submit) const;
  // Returns the first submit that the same filter applies to, which tells it from the run's other filters.
  uint64_t PeriodOf(std::optional<uint64_t> submit) const;
  // Drops the filters that apply only to earlier submits.
  void ForgetBefore(uint64_t submit);

  // Returns the records that pass the filter of their submit.
  Batch Apply(const Definitions& definitions, Batch batch) const;

 private:
  std::map<uint64_t, std::shared_ptr<const Filter>> filters_;  // Never empty.
};

}  // namespace shaderlog
